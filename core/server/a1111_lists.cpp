// A1111's routes that list models, samplers and the like.
#include "media/parameters.h"
#include "server/services.h"

namespace overpaint::server {
namespace {

/// The objects that `describe` makes of the library's entries of one kind.
Json listed(Services& services, const char* kind, Json (*describe)(const reply::LibraryEntry&)) {
  Json list = Json::array();
  for (const reply::LibraryEntry& entry : services.models.of_kind(kind))
    list.push_back(describe(entry));
  return list;
}

/// Where a model's file lies is no business of a client's.
std::string file_name_of(const reply::LibraryEntry& entry) {
  return fs::path(entry.source).filename();
}

Json describe_checkpoint(const reply::LibraryEntry& entry) {
  return {{"title", entry.name}, {"model_name", entry.name}, {"filename", file_name_of(entry)},
          {"hash", nullptr},     {"sha256", nullptr},        {"config", nullptr}};
}

Json describe_vae(const reply::LibraryEntry& entry) {
  return {{"model_name", entry.name}, {"filename", file_name_of(entry)}};
}

Json describe_lora(const reply::LibraryEntry& entry) {
  const std::string alias = entry.alias.value_or("");
  return {{"name", entry.name},
          {"alias", alias.empty() ? entry.name : alias},
          {"path", file_name_of(entry)},
          {"metadata", Json::object()}};
}

Json describe_upscaler(const reply::LibraryEntry& entry) {
  return {{"name", entry.name},
          {"model_name", nullptr},
          {"model_path", nullptr},
          {"model_url", nullptr},
          {"scale", 4}};
}

Json list_upscalers(Services& services) {
  Json list = listed(services, "upscaler", describe_upscaler);
  for (const char* name : {"Lanczos", "None"})
    list.insert(list.begin(), describe_upscaler({.name = name}));
  return list;
}

Json list_embeddings(Services& services) {
  Json loaded = Json::object();
  for (const reply::LibraryEntry& entry : services.models.of_kind("embedding"))
    loaded[entry.name] = {{"step", nullptr},
                          {"sd_checkpoint", nullptr},
                          {"sd_checkpoint_name", nullptr},
                          {"shape", entry.context_width}};
  return {{"loaded", loaded}, {"skipped", Json::object()}};
}

Json list_samplers() {
  Json list = Json::array();
  for (const std::string_view name : find_setting("sampler").choices)
    list.push_back({{"name", a1111_label(std::string(name), {})},
                    {"aliases", Json::array({name})},
                    {"options", Json::object()}});
  return list;
}

Json list_schedulers() {
  Json list = Json::array();
  for (const char* label : {"Automatic", "Uniform", "Karras", "Exponential", "SGM Uniform"}) {
    std::string name = lower_case(label);
    replace_first(name, " ", "_");
    list.push_back({{"name", name}, {"label", label}, {"aliases", nullptr}});
  }
  return list;
}

Json list_latent_modes() {
  Json list = Json::array();
  for (const char* name :
       {"Latent", "Latent (antialiased)", "Latent (bicubic)", "Latent (bicubic antialiased)",
        "Latent (nearest)", "Latent (nearest-exact)"})
    list.push_back({{"name", name}});
  return list;
}

}  // namespace

Routes a1111_list_routes(Services& services) {
  Routes routes;
  const auto add = [&](const char* method, const char* name, const std::function<Json()>& answer) {
    routes.push_back(
        {method, str("/sdapi/v1/", name), [answer](const HttpCall&) { return answer(); }});
  };
  add("GET", "sd-models",
      [&services] { return listed(services, "checkpoint", describe_checkpoint); });
  add("GET", "sd-vae", [&services] { return listed(services, "vae", describe_vae); });
  add("GET", "loras", [&services] { return listed(services, "lora", describe_lora); });
  add("GET", "upscalers", [&services] { return list_upscalers(services); });
  add("GET", "embeddings", [&services] { return list_embeddings(services); });
  add("GET", "samplers", list_samplers);
  add("GET", "schedulers", list_schedulers);
  add("GET", "latent-upscale-modes", list_latent_modes);
  // Clients find the ControlNet extension by the name of its script.
  add("GET", "scripts", [] {
    const Json names = Json::array({"controlnet m2m"});
    return Json{{"txt2img", names}, {"img2img", names}};
  });
  for (const char* name : {"hypernetworks", "face-restorers", "prompt-styles"})
    add("GET", name, [] { return Json::array(); });
  add("GET", "cmd-flags", [] { return Json{{"api", true}}; });
  // Each list is made anew when it is asked for, so there is nothing to refresh.
  for (const char* name :
       {"refresh-checkpoints", "refresh-vae", "refresh-loras", "refresh-embeddings"})
    add("POST", name, [] { return Json(); });
  return routes;
}

}  // namespace overpaint::server

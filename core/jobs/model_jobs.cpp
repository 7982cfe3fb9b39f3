#include "jobs/model_jobs.h"

#include <c10/core/InferenceMode.h>

#include <nlohmann/json.hpp>
#include <set>

#include "backend/nvml.h"
#include "base/errors.h"
#include "models/library/library.h"
#include "models/locate.h"
#include "pipelines/pipeline.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

Json describe_networks(const Model& model) {
  Json networks = Json::object();
  for (const auto& [name, weights] : model.weights) {
    int64_t parameters = 0;
    std::set<std::string> types;
    for (const auto& [key, tensor] : weights.tensors) {
      parameters += tensor.elements();
      types.insert(tensor.type);
    }
    networks[name] = {
        {"tensors", weights.tensors.size()}, {"parameters", parameters}, {"types", types}};
  }
  return networks;
}

}  // namespace

Json describe_model(Workshop& workshop, Request request, Observer& observer) {
  const Pipeline pipeline = workshop.open_pipeline(request, observer);
  const Model& model = pipeline.base.model();
  const Capabilities& capabilities = model.capabilities;
  Texts settings;
  for (const Setting& setting : all_settings()) {
    if (setting.applies_to(request) && capabilities.applies(setting.name))
      settings.emplace_back(setting.name);
  }
  return {{"name", request.model.value()},
          {"kind", "checkpoint"},
          {"family", model.family},
          {"family_basis", model.family_basis},
          {"prediction", model.noise_process().prediction_name()},
          {"prediction_basis", model.prediction_basis},
          {"inpainting", capabilities.takes_mask},
          {"has_vae", model.has_vae()},
          {"native_side", capabilities.native_side},
          {"context_width", capabilities.context_width},
          {"networks", describe_networks(model)},
          {"description", model.description},
          {"remarks", model.remarks},
          {"defaults", settings_to_json(capabilities.defaults)},
          {"size_step", capabilities.size_step},
          {"settings", settings}};
}

Json inspect(Workshop& workshop, const Request& request, Observer& observer) {
  const Location location = locate(request.model.value(), FileKind::Checkpoint, observer);
  if (!location.folder) {
    Json entry = describe_library_entry(location.file);
    if (entry["kind"] == "other") throw InputError("", entry["problem"].get<std::string>());
    if (entry["kind"] != "checkpoint") return entry;
  }
  return describe_model(workshop, request, observer);
}

void manage_memory(Workshop& workshop, Request request, const std::string& action,
                   const std::string& component, Observer& observer) {
  const Pipeline pipeline = workshop.open_pipeline(request, observer);
  Residency& residency = workshop.runtime().residency;
  const c10::InferenceMode inference;
  Stages stages;
  for (const std::string& name : component.empty() ? residency.names() : Texts{component}) {
    Component& chosen = residency.component(name);
    if (action == "load") {
      if (chosen.is_resident()) continue;
      for (const ManagedNetwork& network : pipeline.networks()) {
        if (network.component() == name)
          network.bind(network.spec().loading_shape, {observer, stages}, Caching::Skip);
      }
      chosen.set_reason("You loaded it");
    } else if (action == "unload") {
      if (component.empty() && chosen.pinned) continue;
      chosen.pinned = false;
      residency.unload(name, "You unloaded it");
    } else if (action == "pin" || action == "unpin") {
      chosen.pinned = action == "pin";
    } else {
      throw InputError("The action must be load, unload, pin or unpin, not ", action, ".");
    }
  }
}

void export_pipeline(Workshop& workshop, Request request, const fs::path& folder,
                     Observer& observer) {
  workshop.open_pipeline(request, observer).base.model().export_to(folder, request, observer);
}

Json memory_status(const Workshop& workshop) {
  Json status = workshop.status();
  const MemorySpace host = host_memory_space();
  status["host_memory"] = resident_bytes();
  status["host"] = {
      {"total", host.total}, {"free", host.available}, {"ours", status["host_memory"]}};
  status["gpu"] = nullptr;
  if (const auto card = read_card_memory()) {
    int64_t weights = 0;
    for (const Json& component : status["components"]) {
      if (component["state"] == "device") weights += component["bytes"].get<int64_t>();
    }
    status["gpu"] = {{"name", card->name},
                     {"total", card->space.total},
                     {"free", card->space.available},
                     {"ours", std::max(card->ours, weights)}};
  }
  return status;
}

}  // namespace overpaint

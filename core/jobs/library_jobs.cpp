#include "jobs/library_jobs.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "jobs/doctor.h"
#include "media/framing.h"
#include "models/family.h"
#include "models/hub/repository.h"
#include "models/library/library.h"

namespace overpaint {
namespace {

/// The one file of a repository that holds a LoRA, an embedding or a VAE.
std::optional<fs::path> find_lone_weights(ModelFiles& files) {
  if (files.find({"model_index.json"})) return std::nullopt;
  return files.find({"pytorch_lora_weights.safetensors", "learned_embeds.safetensors",
                     "learned_embeds.bin", "diffusion_pytorch_model.safetensors"});
}

}  // namespace

Json describe_catalogue() {
  const Device device = best_device();
  Json models = Json::array();
  for (const PublishedModel& entry : catalogue(device)) {
    models.push_back({{"name", entry.name},
                      {"title", entry.title},
                      {"licence", entry.licence},
                      {"bytes", entry.bytes},
                      {"installed", entry.installed}});
  }
  return {{"device", name_of(device)},
          {"default", default_model(device)},
          {"models", models},
          {"why_cpu", why_cpu()}};
}

Json pull(const std::string& name, Observer& observer) {
  const Location location = locate(name, FileKind::Checkpoint, observer);
  if (!location.folder) return describe_library_entry(location.file);
  if (const auto lone = find_lone_weights(*location.folder)) return describe_library_entry(*lone);
  Request request;
  request.model = name;
  return {{"kind", "checkpoint"}, {"family", open_model(request, observer)->family}};
}

Json pull_update(const std::string& name, Observer& observer) {
  const size_t second_slash = name.find('/', name.find('/') + 1);
  hub::Repository repository(name.substr(0, second_slash), hub::Environment::read(), observer);
  const bool updated = repository.update([&] {
    if (second_slash != std::string::npos) {
      repository.require({name.substr(second_slash + 1)});
    } else if (!find_lone_weights(repository)) {
      Request request;
      request.model = name;
      family_of_folder(repository).open_folder(repository, request, observer);
    }
  });
  Json found = pull(name, observer);
  found["updated"] = updated;
  return found;
}

std::string thumbnail(const std::string& model) try {
  constexpr int kSide = 256;
  const auto path = find_preview(model);
  return path ? encode_png(cover(decode_picture(read_picture_file(*path)), {kSide, kSide})) : "";
} catch (const InputError&) {
  return "";
}

}  // namespace overpaint

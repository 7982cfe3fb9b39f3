#include "jobs/library_jobs.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "jobs/doctor.h"
#include "media/framing.h"
#include "models/catalogue.h"
#include "models/library/library.h"
#include "models/locate.h"
#include "models/model.h"

namespace overpaint {

Json describe_catalogue() {
  const Device device = best_device();
  Json models = Json::array();
  for (const CatalogueEntry& entry : catalogue(device)) {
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
  if (!location.folder->find({"model_index.json"})) {
    const auto lone =
        location.folder->find({"pytorch_lora_weights.safetensors", "learned_embeds.safetensors",
                               "learned_embeds.bin", "diffusion_pytorch_model.safetensors"});
    if (lone) return describe_library_entry(*lone);
  }
  Request request;
  request.model = name;
  return {{"kind", "checkpoint"},
          {"family", name_of(open_model(request, observer).architecture.family)}};
}

std::string thumbnail(const std::string& model) try {
  constexpr int kSide = 256;
  const auto path = find_preview(model);
  return path ? encode_png(cover(decode_picture(read_picture_file(*path)), {kSide, kSide})) : "";
} catch (const InputError&) {
  return "";
}

}  // namespace overpaint

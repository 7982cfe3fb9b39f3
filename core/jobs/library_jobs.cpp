#include "jobs/library_jobs.h"

#include "base/errors.h"
#include "jobs/doctor.h"
#include "media/framing.h"
#include "models/family.h"
#include "models/hub/repository.h"
#include "models/library/library.h"

namespace overpaint {
namespace {

/// The one file of a repository that holds a LoRA, an embedding or a VAE.
std::optional<fs::path> find_single_file(ModelFiles& files) {
  if (files.find({"model_index.json"})) return std::nullopt;
  return files.find({"pytorch_lora_weights.safetensors", "learned_embeds.safetensors",
                     "learned_embeds.bin", "diffusion_pytorch_model.safetensors"});
}

}  // namespace

reply::Catalogue describe_catalogue() {
  const Device device = best_device();
  reply::Catalogue described{name_of(device), default_model(device), {},
                             why_cpu(),       control_catalogue(),   addition_catalogue()};
  for (const PublishedModel& model : catalogue(device)) {
    reply::Catalogue::Model& entry = described.models.emplace_back(reply::Catalogue::Model{
        model.name, model.title, model.licence, model.bytes, model.installed});
    if (!model.restriction.empty()) entry.restriction = model.restriction;
    if (model.memory == 0) continue;
    const MemoryFit fit = fit_of(model, device);
    entry.fit = fit.text;
    entry.can_run = fit.can_run;
  }
  return described;
}

reply::Pull pull(const std::string& name, Observer& observer) {
  const Location location = locate(name, FileKind::Checkpoint, observer);
  if (const auto file = location.folder ? find_single_file(*location.folder) : location.file) {
    const reply::LibraryEntry entry = describe_library_entry(*file);
    return {entry.kind, entry.family, entry};
  }
  Request request;
  request.model = name;
  return {"checkpoint", open_model(request, observer)->family};
}

reply::Pull pull_update(const std::string& name, Observer& observer) {
  const HubName parts(name);
  hub::Repository repository(parts.repository, hub::Environment::read(), observer);
  const bool updated = repository.update([&] {
    if (parts.file) {
      repository.require({*parts.file});
    } else if (!find_single_file(repository)) {
      Request request;
      request.model = name;
      family_of_folder(repository).open_folder(repository, request, observer);
    }
  });
  reply::Pull found = pull(name, observer);
  found.updated = updated;
  return found;
}

std::string thumbnail(const std::string& model) try {
  constexpr int kSide = 256;
  const auto path =
      model == kStarterModel ? resource_folder() / "starter-preview.jpg" : find_preview(model);
  return path ? encode_png(cover(decode_picture(read_picture_file(*path)), {kSide, kSide})) : "";
} catch (const InputError&) {
  return "";
}

}  // namespace overpaint

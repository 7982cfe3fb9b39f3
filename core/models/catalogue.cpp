#include "models/catalogue.h"

#include <algorithm>

#include "models/family.h"
#include "models/hub/cache.h"
#include "models/library/library.h"

namespace overpaint {
namespace {

/// The UNet is fetched last, so a model that has it is complete.
bool is_cached(const std::string& name) {
  const hub::Cache cache(hub::Environment::read().cache, name);
  return cache.find("unet/diffusion_pytorch_model.fp16.safetensors") ||
         cache.find("unet/diffusion_pytorch_model.safetensors");
}

}  // namespace

fs::path starter_folder() { return resource_folder() / "starter"; }

std::vector<PublishedModel> catalogue(Device device) {
  std::vector<PublishedModel> entries;
  for (const Family* family : families()) {
    for (PublishedModel& entry : family->published_models()) {
      entry.installed = is_cached(entry.name);
      if (entry.installed || std::ranges::count(entry.devices, device) > 0)
        entries.push_back(entry);
    }
  }
  entries.push_back(
      {kStarterModel, "Starter (a small demonstration)", "MIT", 14'000'000, {}, true});
  return entries;
}

std::string default_model(Device device) {
  const std::vector<PublishedModel> entries = catalogue(device);
  const std::string first = std::ranges::find(entries, true, &PublishedModel::installed)->name;
  return first == kStarterModel ? first_known_checkpoint().value_or(first) : first;
}

}  // namespace overpaint

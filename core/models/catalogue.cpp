#include "models/catalogue.h"

#include <algorithm>
#include <ranges>

#include "backend/gpu.h"
#include "base/strings.h"
#include "base/system.h"
#include "models/family.h"
#include "models/library/library.h"
#include "models/locate.h"
#include "models/preview_decoder.h"
#include "protocol/observer.h"
#include "runtime/fitting_format.h"
#include "settings/job_requests.h"

namespace overpaint {
namespace {

/// The releases that are installed, and the one that suits the device if the model itself does not.
std::vector<PublishedModel> quantised_entries(const PublishedModel& model, Device device) {
  std::vector<PublishedModel> entries;
  bool is_served = fits_on(device, model.memory);
  for (const QuantisedRelease& release : model.quantised) {
    const bool is_last = &release == &model.quantised.back();
    const bool suits = !is_served && (is_last || fits_on(device, release.bytes));
    is_served |= suits;
    const std::string name = str(release.repository, "/", release.file);
    const bool installed = is_downloaded(name);
    if (!suits && !installed) continue;
    entries.push_back({name, str(model.title, " ", release.format), model.licence, release.bytes,
                       model.devices, installed, model.restriction, release.bytes});
  }
  return entries;
}

}  // namespace

fs::path starter_folder() { return resource_folder() / "starter"; }

std::vector<PublishedModel> catalogue(Device device) {
  std::vector<PublishedModel> entries;
  for (const Family* family : families() | std::views::reverse) {
    for (PublishedModel& entry : family->published_models()) {
      std::ranges::move(quantised_entries(entry, device), std::back_inserter(entries));
      entry.installed = has_cached_denoiser(entry.name);
      if (entry.installed || std::ranges::count(entry.devices, device) > 0)
        entries.push_back(entry);
    }
  }
  entries.push_back(
      {kStarterModel, "Starter (a small demonstration)", "MIT", 14'000'000, {}, true});
  return entries;
}

std::vector<reply::Catalogue::Control> control_catalogue() {
  std::vector<reply::Catalogue::Control> entries;
  for (const Family* family : families())
    std::ranges::move(family->published_controls(), std::back_inserter(entries));
  for (reply::Catalogue::Control& entry : entries)
    entry.installed = entry.name == kStarterControl || is_downloaded(entry.name);
  return entries;
}

std::vector<reply::Catalogue::Control> addition_catalogue() {
  const std::string decoder = name_of(FileKind::PreviewDecoder);
  std::vector<reply::Catalogue::Control> entries{
      {"Comfy-Org/Real-ESRGAN_repackaged/RealESRGAN_x4plus.safetensors", "Real-ESRGAN x4plus",
       "BSD-3-Clause", 67'000'000, name_of(FileKind::Upscaler)},
      {published_preview_decoder("taesd"), "TAESD, sharp previews for SD 1.x and 2.x", "MIT",
       10'000'000, decoder},
      {published_preview_decoder("taesdxl"), "TAESD, sharp previews for SDXL", "MIT", 10'000'000,
       decoder},
      {kUsualSegmenter, "SAM ViT-B, to select objects", "Apache-2.0", 375'000'000,
       name_of(FileKind::Segmenter)}};
  for (reply::Catalogue::Control& entry : entries) entry.installed = is_downloaded(entry.name);
  return entries;
}

std::string default_model(Device device) {
  const std::vector<PublishedModel> entries = catalogue(device);
  // A large model takes minutes on many machines, so it runs only when it is chosen.
  const std::string first = std::ranges::find_if(entries, [](const PublishedModel& entry) {
                              return entry.installed && entry.memory == 0;
                            })->name;
  return first == kStarterModel ? first_known_checkpoint().value_or(first) : first;
}

bool fits_on(Device device, int64_t bytes) {
  return bytes + kWorkingBytes <=
         (device == Device::Cuda ? gpu()->card().bytes : host_memory_space().total);
}

MemoryFit fit_of(const PublishedModel& model, Device device) {
  const int64_t needed = model.memory + kWorkingBytes;
  const int64_t host = host_memory_space().total;
  if (device == Device::Cuda && fits_on(device, model.memory)) return {true, "fits on the GPU"};
  if (needed > host)
    return {false, str("needs ", bytes_text(needed), " of memory, and this machine has ",
                       bytes_text(host))};
  return {true,
          device == Device::Cuda ? "streams part of its weights to the GPU" : "fits in memory"};
}

std::optional<std::string> licence_warning(const std::string& repository) {
  for (const Family* family : families()) {
    for (const PublishedModel& model : family->published_models()) {
      const bool is_named =
          model.name == repository || std::ranges::count(model.mirrors, repository) > 0 ||
          std::ranges::count(model.quantised, repository, &QuantisedRelease::repository) > 0;
      if (is_named && !model.restriction.empty())
        return str(model.title, " is under the ", model.licence, ": ", model.restriction, ".");
    }
  }
  return std::nullopt;
}

}  // namespace overpaint

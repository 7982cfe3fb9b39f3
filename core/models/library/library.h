#pragma once

#include "base/files.h"
#include "protocol/observer.h"
#include "protocol/replies.h"

namespace overpaint {

/// Every model in the user's folders and the hub's cache. Only headers are read, and only those of
/// files that have changed since the last time. With `seconds`, the files that are left after that
/// long are only counted.
reply::Library scan_library(Observer& observer, std::optional<double> seconds = {});

/// `path` is a file of weights or a diffusers folder.
reply::LibraryEntry describe_library_entry(const fs::path& path);

/// The LoRAs in the user's folders that were trained under that name, whatever they are called now.
std::vector<fs::path> find_loras_by_alias(const std::string& alias, Observer& observer);

/// Whether the hub's cache has the denoiser's weights. They are fetched last, so such a model is
/// whole.
bool has_cached_denoiser(const std::string& name);

/// The folder of a hub model that has been downloaded whole.
std::optional<fs::path> find_cached_model(const std::string& name);

/// The first model of the last scan that can be the default and is still there. It scans nothing.
std::optional<std::string> first_known_checkpoint();

/// The preview picture in a model's folder that has the model's name.
std::optional<fs::path> find_preview(const fs::path& model);

/// What a file is called in prompts and settings: its name without the extension.
std::string library_name(const fs::path& path);

}  // namespace overpaint

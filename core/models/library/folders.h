// The folders in which the user keeps models. They are read in place, and never written to.
#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "base/files.h"

namespace overpaint {

std::vector<fs::path> library_folders();
/// Adding a missing folder, or removing one that is not listed, throws InputError.
void add_library_folder(const fs::path& folder);
void remove_library_folder(const fs::path& folder);

struct FoundModels {
  /// Files of weights, and diffusers folders.
  std::vector<fs::path> paths;
  /// For each of `paths`, its name in lower case and without the extension.
  std::vector<std::string> lower_names;
  /// A sentence on each folder that could not be searched.
  std::vector<std::string> problems;
};

/// Searches the user's folders by file name alone. In an A1111 or ComfyUI installation it looks
/// only where those keep models, and where its extra_model_paths.yaml points.
FoundModels find_models_in_folders(const std::stop_token& stop);

/// Like `find_models_in_folders`, but searches again only when a folder has changed. Thread-safe.
std::shared_ptr<const FoundModels> cached_models_in_folders(const std::stop_token& stop);

}  // namespace overpaint

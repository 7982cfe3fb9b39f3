#pragma once

#include <memory>

#include "models/library/identity.h"
#include "models/model_files.h"
#include "protocol/observer.h"

namespace overpaint {

/// A diffusers folder, or else a single file.
struct Location {
  std::unique_ptr<ModelFiles> folder;
  fs::path file = {};
};

/// Finds a name in the user's folders alone. A LoRA may be named by its alias too.
std::optional<fs::path> find_in_library(const std::string& name, FileKind kind,
                                        int64_t context_width, Observer& observer);

/// Resolves a name, trying in turn: the built-in model, a path, a name in the user's folders,
/// "owner/model" on the hub and "owner/model/file" there. Among files with the same name, it
/// prefers the right `kind`, and then the right `context_width`. Throws InputError.
Location locate(const std::string& name, FileKind kind, Observer& observer,
                int64_t context_width = 0);

/// A name on the hub: "owner/model", or "owner/model/file".
struct HubName {
  explicit HubName(const std::string& name);

  std::string repository;
  std::optional<std::string> file;
};

/// True if the hub's cache has the file that is named as "owner/model/file".
bool is_downloaded(const std::string& name);

}  // namespace overpaint

#pragma once

#include <optional>
#include <vector>

#include "base/files.h"

namespace overpaint::hub {

constexpr const char* kDefaultEndpoint = "https://huggingface.co";

/// The settings from huggingface_hub's HF_* environment variables.
struct Environment {
  std::string endpoint;
  fs::path cache;
  std::string token;
  bool offline = false;
  bool uses_symlinks = true;

  static Environment read();
};

/// True if `name` has the form "owner/model".
bool is_repository_name(const std::string& name);

/// True if the text is a commit id or a file hash in hexadecimal, and so is safe in a path.
bool is_digest(const std::string& text);

/// Returns the cached commit for a name such as "owner/model/file", or "" if it is not cached.
std::string cached_commit(const std::string& name);

/// One repository's folder in the cache that we share with huggingface_hub.
class Cache {
 public:
  /// The names of the model repositories under `root`.
  static std::vector<std::string> repositories(const fs::path& root);

  Cache(const fs::path& root, const std::string& repository);

  /// The commit that files come from: where "main" pointed at the first download or last update.
  const std::optional<std::string>& commit() const { return commit_; }
  /// Takes files from another commit, without saving that choice.
  void use_commit(const std::string& commit) { commit_ = commit; }
  /// Saves the commit in refs/main, so that every later run uses it.
  void pin() const;
  /// The names of the commit's files that are in the cache.
  std::vector<std::string> files() const;

  std::optional<fs::path> find(const std::string& name) const;
  bool is_known_absent(const std::string& name) const;
  void mark_absent(const std::string& name) const;

  fs::path blob(const std::string& digest) const;
  fs::path lock(const std::string& digest) const;
  /// Adds a symbolic link to a blob to the snapshot. Returns false if links are not supported.
  bool link(const std::string& name, const std::string& digest) const;
  /// Puts the file itself into the snapshot: by moving it if `may_move`, and otherwise by copying.
  void place(const std::string& name, const fs::path& file, bool may_move) const;

 private:
  fs::path in_commit(const char* area, const std::string& name) const;

  fs::path folder_;
  std::optional<std::string> commit_;
};

}  // namespace overpaint::hub

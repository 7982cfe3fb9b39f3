#pragma once

#include <mutex>

#include "server/engine.h"

namespace overpaint::server {

/// The models that clients may name. A request gives no path and starts no download, so each name
/// is looked up here before the engine sees it. Any thread may call the methods.
class ModelList {
 public:
  explicit ModelList(const Engine& engine) : engine_(engine) {}

  /// The model, with its VAE and the engine's settings, for requests that name no other.
  void set_defaults(Request defaults);
  /// The same for a model of the list. Another than the default gets only the engine's settings.
  Request defaults_for(const std::optional<std::string>& source);
  std::string default_name();

  /// Scans the library, and returns its usable entries of a kind such as "lora".
  std::vector<reply::LibraryEntry> of_kind(const std::string& kind);
  /// The source of the entry that `name` stands for, with or without A1111's hash, extension and
  /// subfolder. Throws ApiError, naming `field`.
  std::string find(const std::string& kind, const std::string& name, const std::string& field);
  /// Throws ApiError if a tag in the prompt names a LoRA that is not in the list.
  void check_lora_tags(const std::string& prompt);

 private:
  /// The entries of the last scan, with the built-in ones and the default model.
  std::vector<reply::LibraryEntry> known(const std::string& kind);
  void scan();

  const Engine& engine_;
  /// It is apart from the other, so that a scan delays only those who need its result.
  std::mutex scan_mutex_;
  std::mutex mutex_;
  Request defaults_;
  std::vector<reply::LibraryEntry> entries_;
};

}  // namespace overpaint::server

// A result, and its files in the gallery's folder. These functions may run on any thread.
#pragma once

#include <QDateTime>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/json.h"
#include "settings/request.h"

namespace overpaint {

/// The names of the settings that the user left to the engine, among those that it chooses to suit
/// the picture and its mask. Unset if that was not recorded.
using Automatic = std::optional<Texts>;

Texts left_automatic(const Request& asked);

struct Rendering {
  Blob png;
  /// All that it was made from, with its picture and mask.
  Request request;
  Automatic automatic = {};
};

struct Kept {
  /// Stands for the picture's bytes.
  std::string key;
  fs::path file = {};
  /// Empty if it had none.
  fs::path input = {};
  fs::path mask = {};
  Json settings = Json::object();
  QDateTime created = {};
  bool starred = false;
  Automatic automatic = {};
  /// A JPEG, which is here only on its way into or out of the gallery.
  QByteArray thumbnail = {};
};

constexpr int kThumbnailSide = 192;

/// Results that were made from one picture share one copy of it. The path is empty for none.
fs::path keep_input(const std::optional<PictureFile>& input, const fs::path& folder);
/// A batch's inputs stay where the user has them, and are not the gallery's to remove.
bool is_kept_input(const fs::path& path);

Kept kept_without_files(const Rendering& result, const QDateTime& created);
Kept write_to_gallery(const Rendering& result, const fs::path& folder, const QDateTime& created);

/// An input that has been removed is left out. Throws InputError if the picture has.
Rendering read_kept(const Kept& kept);

}  // namespace overpaint

// A result, and its files in the gallery's folder. These functions may run on any thread.
#pragma once

#include <QDateTime>
#include <functional>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/json.h"
#include "settings/request.h"

namespace overpaint {

/// The names of the settings that the user left for the engine to choose from the picture and its
/// mask. Unset if that was not recorded.
using AutomaticSettings = std::optional<Texts>;

Texts automatic_settings(const Request& asked);

struct GeneratedPicture {
  Blob png;
  /// The resolved request, including its picture, mask, references and controls.
  Request request;
  AutomaticSettings automatic = {};
};

struct GalleryEntry {
  /// A hash of the picture's bytes.
  std::string key;
  fs::path file = {};
  /// These paths are empty if the result had no input or no mask.
  fs::path input = {};
  fs::path mask = {};
  Json settings = Json::object();
  QDateTime created = {};
  bool starred = false;
  AutomaticSettings automatic = {};
  /// A JPEG. It is filled only while the entry is being added to the gallery or restored.
  QByteArray thumbnail = {};
  /// The files of `references_of`.
  std::vector<fs::path> references = {};
};

constexpr int kThumbnailSide = 192;

/// Copies an input into the gallery, once for all results that use it. Returns an empty path if
/// there is no input.
fs::path store_input(const std::optional<PictureFile>& input, const fs::path& folder);
/// The path that a preset names a picture by: its own file if that is unchanged, or else a copy
/// that outlasts the results.
std::string path_for_preset(const PictureFile& picture, const fs::path& folder);
/// The settings `control`, `ip-adapter` and `region`, with a path for each picture. Throws Error.
Json controls_with_paths(ControlSettings controls,
                         const std::function<std::string(const PictureFile&)>& path_of);
Json controls_for_preset(const ControlSettings& controls, const fs::path& folder);
/// False for a batch's inputs, which stay in the user's folders and must never be removed.
bool is_stored_input(const fs::path& path);

/// Every picture of a request but its input and mask: the references, and then those of the
/// controls.
PictureFiles references_of(Request request);
/// Gives the request the references and controls of its `recorded` settings. `pictures` are in the
/// order of `references_of`, and without them the controls lack theirs.
void restore_references(Request& request, const Json& recorded, const std::vector<Blob>& pictures);
bool has_all_references(const GalleryEntry& entry);

GalleryEntry entry_without_files(const GeneratedPicture& result, const QDateTime& created);
GalleryEntry write_to_gallery(const GeneratedPicture& result, const fs::path& folder,
                              const QDateTime& created);

/// Leaves out an input whose file is gone. Throws InputError if the result's own file is gone.
GeneratedPicture read_gallery_entry(const GalleryEntry& entry);

}  // namespace overpaint

// A project's file: a zip of project.json and the pictures that it names.
#pragma once

#include "base/files.h"
#include "state/document/document.h"
#include "state/gallery/gallery.h"

namespace overpaint {

/// Version 2 adds references, version 3 controls, and version 4 layers. A project is written in the
/// lowest version that holds it.
constexpr int kProjectVersion = 4;
inline const QString kProjectSuffix = ".overpaint";

struct Project {
  Artwork artwork;
  Json settings = Json::object();
  /// The results, oldest first.
  QList<GalleryEntry> results = {};
  /// Only an autosave stores these: the project's own file, and whether the document differs from
  /// it.
  QString path = {};
  bool is_modified = false;
  PictureFiles references = {};
  ControlSettings controls = {};
};

/// An autosave leaves the results' pictures in the gallery, and its other pictures in a folder
/// beside it. Any other file carries them all.
enum class Purpose : uint8_t { Project, Autosave };

void write_project(const fs::path& path, const Project& project, Purpose purpose);
/// Removes the pictures that none of the autosaves in `folder` needs any more.
void remove_unused_parts(const fs::path& folder);

/// Puts the results that the file carries into `gallery_folder`, unless they are there already.
/// Throws InputError.
Project read_project(const fs::path& path, const fs::path& gallery_folder, Purpose purpose);

}  // namespace overpaint

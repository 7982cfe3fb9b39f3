#pragma once

#include <optional>

#include "base/files.h"
#include "settings/request.h"

namespace overpaint {

/// Picks the pictures among a folder's files, and remembers the files that it leaves out.
class PictureFilter {
 public:
  /// A job that never decodes its pictures may accept more extensions, such as "jxl".
  explicit PictureFilter(Texts more_extensions = {})
      : more_extensions_(std::move(more_extensions)) {}

  /// True if the file's extension, or failing that its content, shows a supported picture format.
  bool takes(const fs::path& file);

  /// Returns a message that names the files left out, if there are any. Captions, caches and other
  /// usual sidecar files are not named.
  std::optional<std::string> notice() const;

 private:
  Texts more_extensions_;
  size_t left_out_ = 0;
  /// The first few files left out, sorted by path.
  Texts examples_;
};

}  // namespace overpaint

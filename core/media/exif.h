// The EXIF data of JPEG and WebP files.
#pragma once

#include <string>
#include <string_view>

namespace overpaint {

struct Exif {
  int orientation = 1;
  /// Where A1111 keeps its parameters, here in UTF-8.
  std::string user_comment;
  /// Where ComfyUI keeps its graph.
  std::string camera_model;
};

/// Any other file, or damaged data, gives the defaults.
Exif read_exif(std::string_view file);

/// The file must have no EXIF data yet. Throws InputError if the comment is too long.
std::string with_user_comment(const std::string& file, const std::string& comment);

}  // namespace overpaint

// The EXIF data of JPEG, WebP, PNG and AVIF files.
#pragma once

#include <string>
#include <string_view>

namespace overpaint {

struct Exif {
  int orientation = 1;
  /// The UserComment tag, converted to UTF-8. A1111 stores its parameters there.
  std::string user_comment;
  /// The JSON of ComfyUI's graph, from whichever tag holds it.
  std::string comfyui_graph;
};

/// Returns the defaults for a file of another format, or with missing or damaged EXIF data.
Exif read_exif(std::string_view file);

/// Adds a UserComment to a JPEG or WebP that has no EXIF data. Throws InputError if it is too long.
std::string with_user_comment(const std::string& file, const std::string& comment);

}  // namespace overpaint

// Decodes picture files of every supported format, as image viewers show them.
#pragma once

#include "media/picture.h"

namespace overpaint {

struct DecodingReport {
  /// Messages about anything in the file that could not be used.
  Texts notices;
  /// True when compression has changed the pixels a little, as in a JPEG.
  bool is_lossy = false;
};

/// Masks are decoded with Ignore, because their values are amounts and not colours.
enum class ColourProfile : uint8_t { Apply, Ignore };

/// Like `read_image`, but also fills in a report on the file.
QImage decode_image(const PictureFile& file, ColourProfile profile, DecodingReport& report);

/// Like `decode_picture(file)`, but also reports what could not be used.
Picture decode_picture(const PictureFile& file, Texts& notices,
                       Transparency transparency = Transparency::Flatten);

/// Returns "png", "jpeg" and so on, or "" for an unsupported format. The first kilobyte of the file
/// is enough.
std::string picture_format(std::string_view file);

/// The extensions of the formats that can be read, in lower case and without a dot.
const Texts& picture_extensions();

}  // namespace overpaint

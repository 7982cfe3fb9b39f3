#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/files.h"
#include "settings/request.h"

class QImage;

namespace overpaint {

constexpr int64_t kMaxPicturePixels = int64_t{16384} * 16384;

/// Upright, opaque sRGB pixels of three bytes, with no padding between rows.
struct Picture {
  Size size;
  std::vector<uint8_t> rgb;

  bool operator==(const Picture&) const = default;
};

/// Applies the EXIF orientation and the colour profile, and lays transparency over white.
/// The format is told from the content. Throws InputError.
Picture decode_picture(const PictureFile& file);

/// A PNG that carries `parameters`, if any, where A1111 looks for them.
std::string encode_png(const Picture& picture, const std::string& parameters = {});

/// Throws InputError unless a PNG can be saved at `path`, under a name that says what it is.
void check_png_destination(const fs::path& path);

/// Scales the picture until it covers `size`, and cuts what is left over from both sides.
/// A picture that is less than 8 pixels too large is only cut, which keeps it sharp.
Picture cover(const Picture& picture, Size size);

Picture from_qimage(QImage image);
QImage to_qimage(const Picture& picture);

}  // namespace overpaint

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

/// Throws InputError if a picture of that size is over the limit.
void check_picture_size(Size size, const std::string& subject);

/// Decodes a picture of any format, and turns it upright. The result keeps its transparency and
/// colour space, which `flattened` removes. Throws InputError.
QImage read_image(const PictureFile& file);

/// Like `read_image`, but converts to sRGB and composites transparency over white.
Picture decode_picture(const PictureFile& file);

/// Encodes a PNG. `parameters`, if any, go into the text chunk that A1111 reads.
std::string encode_png(const Picture& picture, const std::string& parameters = {});
std::string encode_png(const QImage& image, const std::string& parameters = {});

/// Encodes a PNG, JPEG or WebP, according to the extension of `name`. Throws InputError.
std::string encode_for(const fs::path& name, const QImage& image, const std::string& parameters);

/// Throws InputError unless `path` ends in ".png" and can be written.
void check_png_destination(const fs::path& path);

/// Converts the image to sRGB, and composites any transparency over white.
QImage flattened(QImage image);
Picture from_qimage(QImage image);
QImage to_qimage(const Picture& picture);
/// Returns a QImage that shares the picture's memory, and must not outlive it.
QImage view_of(const Picture& picture);

}  // namespace overpaint

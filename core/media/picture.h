#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/files.h"
#include "settings/request.h"

class QImage;

namespace overpaint {

constexpr int64_t kMaxPicturePixels = int64_t{16384} * 16384;

/// Upright sRGB pixels of three bytes, with no padding between rows.
struct Picture {
  Size size;
  std::vector<uint8_t> rgb;
  /// One byte for each pixel, not premultiplied. It is empty for a picture without transparency.
  std::vector<uint8_t> alpha = {};

  bool operator==(const Picture&) const = default;
};

/// A picture whose pixel number `at` has the grey `level_at(at)`.
Picture grey_picture(Size size, const auto& level_at) {
  Picture picture{size, std::vector<uint8_t>(3 * size.area())};
  for (int64_t at = 0; at < size.area(); ++at)
    std::fill_n(&picture.rgb[3 * at], 3, static_cast<uint8_t>(level_at(at)));
  return picture;
}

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

/// Encodes a PNG, JPEG or WebP, according to the extension of `name`. A JPEG is composited over
/// white. Throws InputError.
std::string encode_for(const fs::path& name, const QImage& image, const std::string& parameters);
/// The same without converting the image, whose colour space goes into the file.
std::string encode_as_it_is(const fs::path& name, const QImage& image,
                            const std::string& parameters);
bool keeps_transparency(const fs::path& name);
/// Throws InputError unless the name ends as one of those formats does.
void check_picture_name(const fs::path& name);

/// Throws InputError unless `path` ends in ".png" and can be written.
void check_png_destination(const fs::path& path);

/// Converts the image to sRGB, and keeps its transparency.
QImage in_srgb(QImage image);
/// Converts the image to sRGB, and composites any transparency over white.
QImage flattened(QImage image);
/// The picture composited over white, without its alpha plane.
Picture over_white(Picture picture);
/// Gives the invisible pixels near visible ones their neighbours' colours, so that a filter which
/// ignores alpha draws no fringe.
void bleed_colours(Picture& picture);
/// Flatten composites any transparency over white. Keep gives the picture an alpha plane.
enum class Transparency : uint8_t { Flatten, Keep };

Picture from_qimage(QImage image, Transparency transparency = Transparency::Flatten);
QImage to_qimage(const Picture& picture);
/// Returns a QImage that must not outlive the picture. It shares the memory of an opaque one.
QImage view_of(const Picture& picture);

/// The middle of the picture. `size` must be no larger than the picture.
Picture crop_centre(const Picture& picture, Size size);

}  // namespace overpaint

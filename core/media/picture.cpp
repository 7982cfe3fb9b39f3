#include "media/picture.h"

#include <QBuffer>
#include <QColorSpace>
#include <QPainter>
#include <algorithm>

#include "base/errors.h"
#include "media/decoding.h"
#include "media/exif.h"
#include "media/formats/formats.h"

namespace overpaint {
namespace {

std::string encode(const QImage& image, const char* format, int quality) {
  QBuffer buffer;
  if (!image.save(&buffer, format, quality)) {
    throw Error("A picture of ", image.width(), "x", image.height(), " cannot be saved as ", format,
                ".");
  }
  return buffer.data().toStdString();
}

Picture with_alpha_plane(QImage image) {
  image = in_srgb(std::move(image));
  image.convertTo(QImage::Format_RGBA8888);
  if (image.isNull()) throw std::bad_alloc();
  const Size size{image.width(), image.height()};
  Picture picture{size, std::vector<uint8_t>(3 * size.area()), std::vector<uint8_t>(size.area())};
  const uchar* pixels = image.constBits();
  for (int64_t at = 0; at < size.area(); ++at) {
    std::copy_n(pixels + 4 * at, 3, &picture.rgb[3 * at]);
    picture.alpha[at] = pixels[4 * at + 3];
  }
  return picture;
}

std::string suffix_of(const fs::path& name) { return lower_case(name.extension().string()); }

}  // namespace

void check_picture_size(Size size, const std::string& subject) {
  if (size.area() <= kMaxPicturePixels) return;
  throw InputError("", subject, " is ", size.text(), ", over the limit of ",
                   kMaxPicturePixels / 1'000'000, " megapixels.");
}

QImage read_image(const PictureFile& file) {
  DecodingReport ignored;
  return decode_image(file, ColourProfile::Apply, ignored);
}

Picture decode_picture(const PictureFile& file) { return from_qimage(read_image(file)); }

std::string encode_png(const Picture& picture, const std::string& parameters) {
  return encode_png(view_of(picture), parameters);
}

std::string encode_png(const QImage& image, const std::string& parameters) {
  // zlib's default level would take ten seconds on a photograph, to save a tenth of its size.
  constexpr int kQuickest = 85;
  const bool is_large = int64_t{image.width()} * image.height() > int64_t{2048} * 2048;
  std::string png = encode(image, "PNG", is_large ? kQuickest : -1);
  if (parameters.empty()) return png;
  return with_png_text(std::move(png), "parameters", parameters);
}

std::string encode_for(const fs::path& name, const QImage& image, const std::string& parameters) {
  // Copying only the pixels drops any text metadata that the image came with.
  const bool keeps_alpha = image.hasAlphaChannel() && keeps_transparency(name);
  const Picture picture =
      from_qimage(image, keeps_alpha ? Transparency::Keep : Transparency::Flatten);
  return encode_as_it_is(name, view_of(picture), parameters);
}

std::string encode_as_it_is(const fs::path& name, const QImage& image,
                            const std::string& parameters) {
  constexpr int kQuality = 95;
  check_picture_name(name);
  if (suffix_of(name) == ".png") return encode_png(image, parameters);
  const std::string bytes = encode(image, suffix_of(name) == ".webp" ? "WebP" : "JPEG", kQuality);
  return parameters.empty() ? bytes : with_user_comment(bytes, parameters);
}

bool keeps_transparency(const fs::path& name) {
  return suffix_of(name) == ".png" || suffix_of(name) == ".webp";
}

void check_picture_name(const fs::path& name) {
  if (keeps_transparency(name) || suffix_of(name) == ".jpg" || suffix_of(name) == ".jpeg") return;
  throw InputError("The name ", name.filename(), " must end in .png, .jpg or .webp.");
}

void check_png_destination(const fs::path& path) {
  if (path.extension() != ".png" && path.extension() != ".PNG") {
    throw InputError("The output must be a .png file, not ", path, ".");
  }
  check_writable(path);
}

QImage in_srgb(QImage image) {
  image.setDevicePixelRatio(1);
  if (image.colorSpace().isValid()) image.convertToColorSpace(QColorSpace::SRgb);
  return image;
}

QImage flattened(QImage image) {
  image = in_srgb(std::move(image));
  if (!image.hasAlphaChannel()) return image;
  QImage paper(image.size(), QImage::Format_RGB32);
  paper.fill(Qt::white);
  QPainter(&paper).drawImage(0, 0, image);
  return paper;
}

Picture over_white(Picture picture) {
  for (size_t at = 0; at < 3 * picture.alpha.size(); ++at)
    picture.rgb[at] = 255 - ((255 - picture.rgb[at]) * picture.alpha[at / 3] + 127) / 255;
  picture.alpha = {};
  return picture;
}

void bleed_colours(Picture& picture) {
  constexpr int kReach = 8;
  const int64_t width = picture.size.width;
  std::vector<bool> has_colour(picture.alpha.begin(), picture.alpha.end());
  const auto count = std::ssize(has_colour);
  for (int round = 0; round < kReach; ++round) {
    const std::vector<bool> before = has_colour;
    for (int64_t at = 0; at < count; ++at) {
      if (before[at]) continue;
      for (const int64_t other : {at % width > 0 ? at - 1 : at, (at + 1) % width > 0 ? at + 1 : at,
                                  at - width, at + width}) {
        if (other < 0 || other >= count || !before[other]) continue;
        std::copy_n(&picture.rgb[3 * other], 3, &picture.rgb[3 * at]);
        has_colour[at] = true;
      }
    }
  }
}

Picture from_qimage(QImage image, Transparency transparency) {
  if (transparency == Transparency::Keep) return with_alpha_plane(std::move(image));
  image = flattened(std::move(image));
  image.convertTo(QImage::Format_RGB888);
  if (image.isNull()) throw std::bad_alloc();
  Picture picture{{image.width(), image.height()}, {}};
  picture.rgb.resize(picture.size.area() * 3);
  const int64_t row_bytes = int64_t{3} * image.width();
  for (int row = 0; row < image.height(); ++row) {
    std::copy_n(image.constScanLine(row), row_bytes, &picture.rgb[row * row_bytes]);
  }
  return picture;
}

QImage to_qimage(const Picture& picture) {
  const QImage view = view_of(picture);
  return view.convertToFormat(view.hasAlphaChannel() ? QImage::Format_ARGB32
                                                     : QImage::Format_RGB32);
}

QImage view_of(const Picture& picture) {
  const auto [width, height] = picture.size;
  QImage colours(picture.rgb.data(), width, height, qsizetype{3} * width, QImage::Format_RGB888);
  if (std::ranges::count(picture.alpha, 255) == std::ssize(picture.alpha)) return colours;
  colours.convertTo(QImage::Format_RGBA8888);
  if (colours.isNull()) throw std::bad_alloc();
  uchar* pixels = colours.bits();
  for (size_t at = 0; at < picture.alpha.size(); ++at) pixels[4 * at + 3] = picture.alpha[at];
  return colours;
}

Picture crop_centre(const Picture& picture, Size size) {
  const QImage middle =
      view_of(picture).copy((picture.size.width - size.width) / 2,
                            (picture.size.height - size.height) / 2, size.width, size.height);
  return from_qimage(middle, picture.alpha.empty() ? Transparency::Flatten : Transparency::Keep);
}

}  // namespace overpaint

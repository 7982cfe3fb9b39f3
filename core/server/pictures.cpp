#include "server/pictures.h"

#include <QBuffer>
#include <QImageReader>
#include <set>

#include "media/decoding.h"
#include "media/hole_filling.h"

namespace overpaint::server {
namespace {

QImage decoded_mask(const PictureFile& file) {
  DecodingReport report;
  return decode_image(file, ColourProfile::Ignore, report).convertToFormat(QImage::Format_ARGB32);
}

Mask mask_by(const QImage& image, int (*level_of)(QRgb)) {
  Mask mask{{image.width(), image.height()}, {}};
  const auto* pixels = reinterpret_cast<const QRgb*>(image.constBits());
  mask.levels.resize(mask.size.area());
  std::transform(pixels, pixels + mask.size.area(), mask.levels.begin(), level_of);
  return mask;
}

/// These files go straight to the engine, so they are compressed as little as possible.
PictureFile quick_png(const QImage& image, const std::string& name) {
  QBuffer buffer;
  buffer.open(QIODevice::WriteOnly);
  constexpr int kQuickest = 85;
  image.save(&buffer, "PNG", kQuickest);
  return {name, make_blob(buffer.data().toStdString())};
}

/// Returns the size as it is stored, and whether the picture is to be turned on its side.
std::pair<QSize, bool> read_header(const Blob& bytes) {
  QByteArray data = QByteArray::fromRawData(bytes->data(), std::ssize(*bytes));
  QBuffer buffer(&data);
  const QImageReader reader(&buffer);
  return {reader.size(), reader.transformation().testFlag(QImageIOHandler::TransformationRotate90)};
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  return QByteArray::fromRawData(bytes.data(), std::ssize(bytes)).toBase64().toStdString();
}

std::optional<std::string> from_base64(std::string_view text) {
  QByteArray letters(text.data(), std::ssize(text));
  // Some encoders break their lines.
  letters.removeIf([](char letter) { return letter == '\n' || letter == '\r'; });
  const auto result =
      QByteArray::fromBase64Encoding(std::move(letters), QByteArray::AbortOnBase64DecodingErrors);
  return result ? std::optional(result.decoded.toStdString()) : std::nullopt;
}

PictureFile inline_picture(const Json& value, const std::string& field) {
  std::string_view text =
      value.is_string() ? std::string_view(value.get_ref<const std::string&>()) : "";
  if (text.starts_with("data:")) text.remove_prefix(text.find(',') + 1);
  std::optional<std::string> bytes = from_base64(text);
  if (!bytes || bytes->empty())
    throw ApiError(
        kUnprocessable,
        str("The field ", field, " must hold a picture in base64. URLs and paths are not read."),
        field);
  return checked_picture(make_blob(std::move(*bytes)), field);
}

PictureFile checked_picture(Blob bytes, const std::string& field) {
  static const std::set<std::string> formats{"png", "jpeg", "webp", "bmp", "gif", "tiff"};
  const QSize size = formats.contains(picture_format(*bytes)) ? read_header(bytes).first : QSize();
  if (size.isEmpty())
    throw ApiError(kUnprocessable,
                   str("The field ", field, " holds no PNG, JPEG, WebP, BMP, GIF or TIFF."), field);
  if (const Size sides{size.width(), size.height()}; sides.area() > kMaxApiPixels)
    throw ApiError(kUnprocessable,
                   str("The picture in ", field, " is ", sides.text(), ", over the limit of ",
                       kMaxApiPixels, " pixels."),
                   field);
  return {field, std::move(bytes)};
}

Size size_of(const PictureFile& file) {
  const auto [size, is_turned] = read_header(file.bytes);
  return is_turned ? Size{size.height(), size.width()} : Size{size.width(), size.height()};
}

Mask a1111_mask(const PictureFile& file) {
  const QImage image = decoded_mask(file);
  if (std::ranges::min(mask_by(image, qAlpha).levels) == 255) return mask_by(image, qGray);
  return mask_by(image, [](QRgb pixel) { return qAlpha(pixel) > 128 ? 255 : 0; });
}

Mask transparent_mask(const PictureFile& file) {
  return inverted(mask_by(decoded_mask(file), qAlpha));
}

Mask inverted(Mask mask) {
  for (uint8_t& level : mask.levels) level = 255 - level;
  return mask;
}

PictureFile mask_file(const Mask& mask) {
  const auto [width, height] = mask.size;
  return quick_png(QImage(mask.levels.data(), width, height, width, QImage::Format_Grayscale8),
                   "mask");
}

PictureFile fitted(const PictureFile& file, Size size, const std::string& how) {
  if (size_of(file) == size) return file;
  return quick_png(view_of(fit(decode_picture(file), size, how)), file.name);
}

PictureFile with_mask_filled(const PictureFile& file, const Mask& mask) {
  Picture picture = decode_picture(file);
  picture.alpha = cut(mask, {0, 0, mask.size}, picture.size).levels;
  for (uint8_t& level : picture.alpha) level = level < 128 ? 255 : 0;
  return quick_png(filled_from_surroundings(
                       view_of(picture).convertToFormat(QImage::Format_ARGB32_Premultiplied)),
                   file.name);
}

void fit_to_size(Request& request, const std::string& how) {
  if (!request.size) return;
  for (std::optional<PictureFile>* file : {&request.image, &request.mask}) {
    if (*file) *file = fitted(**file, *request.size, how);
  }
}

}  // namespace overpaint::server

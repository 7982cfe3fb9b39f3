#include "media/picture.h"

#include <QBuffer>
#include <QColorSpace>
#include <QImageReader>
#include <QPainter>
#include <algorithm>

#include "base/errors.h"

namespace overpaint {
namespace {

QImage view(const Picture& picture) {
  const auto [width, height] = picture.size;
  return {picture.rgb.data(), width, height, qsizetype{3} * width, QImage::Format_RGB888};
}

/// libjpeg paints the missing part of a cut-off file grey, and reports success.
bool is_cut_off_jpeg(const QByteArray& bytes) {
  // Segments are skipped by their lengths, as an EXIF thumbnail has an end marker of its own.
  qsizetype at = 2;
  const auto byte = [&](qsizetype offset) { return static_cast<uint8_t>(bytes[at + offset]); };
  while (at + 4 <= bytes.size() && byte(0) == 0xFF && byte(1) != 0xDA) {
    at += byte(1) == 0xFF ? 1 : 2 + byte(2) * 256 + byte(3);
  }
  return bytes.indexOf("\xFF\xD9", at) < 0;
}

}  // namespace

Picture decode_picture(const PictureFile& file) {
  const fs::path name = file.name;
  QByteArray bytes = QByteArray::fromRawData(file.bytes->data(), std::ssize(*file.bytes));
  QBuffer buffer(&bytes);
  QImageReader reader(&buffer);
  reader.setAutoTransform(true);
  if (!reader.canRead()) {
    throw InputError("The file ", name,
                     " is not a picture in a format that can be read, such as PNG, JPEG, WebP "
                     "or TIFF.");
  }
  if (const Size size{reader.size().width(), reader.size().height()};
      size.area() > kMaxPicturePixels) {
    throw InputError("The picture ", name, " is ", size.text(), ", over the limit of ",
                     kMaxPicturePixels / 1'000'000, " megapixels.");
  }
  // Qt's own limit is 256 MB. Ours allows the largest picture at 16 bits a channel.
  QImageReader::setAllocationLimit(kMaxPicturePixels * 8 >> 20);
  const bool cut_off = reader.format() == "jpeg" && is_cut_off_jpeg(bytes);
  QImage image = cut_off ? QImage() : reader.read();
  if (image.isNull()) throw InputError("The picture ", name, " is damaged or cut off.");
  return from_qimage(std::move(image));
}

std::string encode_png(const Picture& picture, const std::string& parameters) {
  QImage image = view(picture);
  if (!parameters.empty()) image.setText("parameters", QString::fromStdString(parameters));
  QBuffer buffer;
  if (!image.save(&buffer, "png")) throw Error("The picture could not be encoded as PNG.");
  return buffer.data().toStdString();
}

void check_png_destination(const fs::path& path) {
  if (path.extension() != ".png" && path.extension() != ".PNG") {
    throw InputError("The output must be a .png file, not ", path, ".");
  }
  check_writable(path);
}

Picture cover(const Picture& picture, Size size) {
  if (picture.size == size) return picture;
  const QImage image = view(picture);
  const QSize target(size.width, size.height);
  const QSize excess = image.size() - target;
  const bool only_cut = excess.isValid() && excess.width() < 8 && excess.height() < 8;
  const QSize kept =
      only_cut ? target : target.scaled(image.size(), Qt::KeepAspectRatio).expandedTo({1, 1});
  const QPoint corner((image.width() - kept.width()) / 2, (image.height() - kept.height()) / 2);
  return from_qimage(
      image.copy({corner, kept}).scaled(target, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
}

Picture from_qimage(QImage image) {
  image.setDevicePixelRatio(1);
  if (image.colorSpace().isValid()) image.convertToColorSpace(QColorSpace::SRgb);
  if (image.hasAlphaChannel()) {
    QImage paper(image.size(), QImage::Format_RGB32);
    paper.fill(Qt::white);
    QPainter(&paper).drawImage(0, 0, image);
    image = std::move(paper);
  }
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
  return view(picture).convertToFormat(QImage::Format_RGB32);
}

}  // namespace overpaint

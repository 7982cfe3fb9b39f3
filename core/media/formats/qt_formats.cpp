#include <QBuffer>
#include <QGuiApplication>
#include <QImageReader>
#include <QtEndian>

#include "base/errors.h"
#include "media/formats/formats.h"

namespace overpaint {
namespace {

/// A QBuffer that records whether its reader asked for bytes beyond the end.
class WatchedBuffer : public QBuffer {
 public:
  explicit WatchedBuffer(const std::string& bytes) {
    setData(QByteArray::fromRawData(bytes.data(), std::ssize(bytes)));
  }

  bool ran_out = false;

 protected:
  qint64 readData(char* data, qint64 wanted) override {
    const qint64 given = QBuffer::readData(data, wanted);
    ran_out = ran_out || given < wanted;
    return given;
  }
};

/// An icon holds one picture at several sizes, and viewers show the largest.
void jump_to_largest(QImageReader& reader) {
  int largest = 0;
  int widest = 0;
  for (int index = 0; index < reader.imageCount() && reader.jumpToImage(index); ++index) {
    const int width = reader.size().width();
    if (width > widest) std::tie(largest, widest) = std::pair(index, width);
  }
  reader.jumpToImage(largest);
}

}  // namespace

QImage allocate_image(Size size, QImage::Format format, const PictureFile& file) {
  const std::string subject = str("The picture ", fs::path(file.name));
  check_picture_size(size, subject);
  if (size.area() == 0) throw InputError("", subject, " has no pixels.");
  QImage image(size.width, size.height, format);
  if (image.isNull()) throw std::bad_alloc();
  return image;
}

StoredPicture read_with_qt(const PictureFile& file, const std::string& format) {
  // Qt aborts if it draws text without a QGuiApplication. A compressed SVG may hold text too.
  const bool may_draw_text =
      format == "svgz" ||
      (format == "svg" && (contains(*file.bytes, "<text") || contains(*file.bytes, ":text")));
  if (may_draw_text && !qobject_cast<QGuiApplication*>(QCoreApplication::instance())) {
    throw InputError("The file ", fs::path(file.name),
                     " may be a drawing with text, which cannot be read: export it as a PNG.");
  }
  WatchedBuffer buffer(*file.bytes);
  QImageReader reader(&buffer, format.c_str());
  reader.setAutoTransform(true);
  if (format == "ico" || format == "icns") jump_to_largest(reader);
  check_picture_size({reader.size().width(), reader.size().height()},
                     str("The picture ", fs::path(file.name)));
  // Qt's own limit is 256 MB. Ours allows the largest picture at 16 bits a channel.
  QImageReader::setAllocationLimit(kMaxPicturePixels * 8 >> 20);
  buffer.ran_out = false;
  QImage image = reader.read();
  // Qt stops at the end of a cut-off file of these formats, and reports success.
  if (format == "bmp" && buffer.ran_out) return {};
  if (format == "xbm" && !contains(*file.bytes, "}")) return {};
  return {std::move(image)};
}

StoredPicture read_bmp(const PictureFile& file) {
  // Only a version 5 header has a profile. The header follows the 14 bytes of the file header.
  constexpr size_t kHeaderStart = 14;
  constexpr size_t kHeaderBytes = 124;
  StoredPicture stored = read_with_qt(file, "bmp");
  if (file.bytes->size() < kHeaderStart + kHeaderBytes) return stored;
  const std::string_view header = std::string_view(*file.bytes).substr(kHeaderStart);
  const auto field = [&](size_t at) { return qFromLittleEndian<uint32_t>(&header[at]); };
  if (field(0) == kHeaderBytes && header.substr(56, 4) == "DEBM" && field(112) < header.size())
    stored.profile = header.substr(field(112), field(116));
  return stored;
}

}  // namespace overpaint

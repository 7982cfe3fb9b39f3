#include "media/decoding.h"

#include <QBuffer>
#include <QImageReader>
#include <QTransform>
#include <array>
#include <map>
#include <set>

#include "base/errors.h"
#include "media/colour_profile.h"

namespace overpaint {
namespace {

using namespace std::string_view_literals;

QImage turned_upright(const QImage& image, int orientation) {
  constexpr std::array kDegrees{0, 0, 180, 180, 90, 90, 270, 270};
  if (orientation < 2 || orientation > 8) return image;
  const bool mirrored =
      orientation == 2 || orientation == 4 || orientation == 5 || orientation == 7;
  return image.transformed(QTransform().rotate(kDegrees.at(orientation - 1)))
      .mirrored(mirrored, false);
}

[[noreturn]] void refuse_format(const PictureFile& file) {
  struct Signature {
    const char* format;
    size_t offset;
    std::string_view bytes;
  };
  constexpr std::array<Signature, 6> kKnown{{{"HEIC", 4, "ftyphei"},
                                             {"HEIF", 4, "ftypmif1"},
                                             {"JPEG XL", 0, "\xFF\x0A"},
                                             {"JPEG XL", 4, "JXL "},
                                             {"JPEG 2000", 4, "jP  "},
                                             {"Photoshop", 0, "8BPS"}}};
  const std::string_view start = *file.bytes;
  for (const auto& [format, offset, bytes] : kKnown) {
    if (start.size() > offset && start.substr(offset).starts_with(bytes)) {
      throw InputError("The picture ", fs::path(file.name), " is in the ", format,
                       " format, which cannot be read: save it as a PNG or a JPEG.");
    }
  }
  throw InputError("The file ", fs::path(file.name),
                   " is not a picture in a format that can be read, such as PNG, JPEG, WebP, AVIF "
                   "or TIFF.");
}

StoredPicture read_stored_picture(const PictureFile& file) {
  static const std::map<std::string, StoredPicture (*)(const PictureFile&)> readers{
      {"avif", read_avif}, {"bmp", read_bmp}, {"gif", read_gif},   {"jpeg", read_jpeg},
      {"png", read_png},   {"tga", read_tga}, {"tiff", read_tiff}, {"webp", read_webp}};
  const std::string format = picture_format(*file.bytes);
  if (format.empty()) refuse_format(file);
  return readers.contains(format) ? readers.at(format)(file) : read_with_qt(file, format);
}

}  // namespace

QImage decode_image(const PictureFile& file, ColourProfile profile, DecodingReport& report) {
  const std::string subject = str("The picture ", fs::path(file.name), " ");
  StoredPicture stored = read_stored_picture(file);
  if (stored.image.isNull()) throw InputError("", subject, "is damaged or cut off.");
  if (profile == ColourProfile::Apply) {
    apply_colour_profile(stored);
  } else {
    ignore_colour_profile(stored);
  }
  if (stored.has_more_frames)
    stored.warnings.emplace_back("has several frames or pages, and only the first is used");
  for (const std::string& warning : stored.warnings)
    report.notices.push_back(str(subject, warning, "."));
  report.is_lossy = stored.is_lossy;
  return turned_upright(stored.image, stored.orientation);
}

Picture decode_picture(const PictureFile& file, Texts& notices, Transparency transparency) {
  DecodingReport report;
  Picture picture = from_qimage(decode_image(file, ColourProfile::Apply, report), transparency);
  notices = std::move(report.notices);
  return picture;
}

std::string picture_format(std::string_view file) {
  if (file.starts_with("\x89PNG")) return "png";
  if (file.starts_with("\xFF\xD8")) return "jpeg";
  if (file.starts_with("RIFF") && file.find("WEBP") == 8) return "webp";
  for (const std::string_view signature : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (file.starts_with(signature)) return "tiff";
  }
  if (is_avif(file)) return "avif";
  // Qt would take some TGAs for cursors, and some other files for TGAs.
  if (is_tga(file)) return "tga";
  QByteArray bytes = QByteArray::fromRawData(file.data(), std::ssize(file));
  QBuffer buffer(&bytes);
  const QByteArray format = QImageReader(&buffer).format();
  return format == "tga" ? "" : format.toStdString();
}

const Texts& picture_extensions() {
  static const Texts extensions = [] {
    std::set<std::string> all{"avif", "jfif", "jpe", "jpeg", "jpg", "tga", "tif", "tiff", "webp"};
    for (const QByteArray& format : QImageReader::supportedImageFormats())
      all.insert(format.toStdString());
    return Texts(all.begin(), all.end());
  }();
  return extensions;
}

}  // namespace overpaint

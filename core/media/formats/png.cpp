#include <zlib.h>

#include <QColorSpace>
#include <QtEndian>
#include <algorithm>

#include "base/bytes.h"
#include "base/numbers.h"
#include "media/exif.h"
#include "media/formats/formats.h"

namespace overpaint {
namespace {

constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";

/// Reads the ICC profile from the file, because Qt drops the profiles that it cannot apply.
std::string png_profile(std::string_view file) {
  constexpr size_t kLargestProfile = 16 * kMebibyte;
  std::string_view chunk = png_chunk(file, "iCCP");
  // The profile's name and the compression method come first.
  const size_t name_end = chunk.find('\0');
  if (name_end == std::string_view::npos || name_end + 2 > chunk.size()) return "";
  chunk.remove_prefix(name_end + 2);
  const auto profile = std::make_unique_for_overwrite<char[]>(kLargestProfile);
  uLongf size = kLargestProfile;
  uncompress(reinterpret_cast<Bytef*>(profile.get()), &size,
             reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
  return {profile.get(), size};
}

/// A gamma of 2.2 with sRGB's primaries is how ImageMagick and others mark a file as sRGB.
bool png_gamma_means_srgb(std::string_view file) {
  const auto is_near = [](std::string_view chunk, size_t index, int64_t expected) {
    return chunk.size() >= 4 * index + 4 &&
           std::abs(qFromBigEndian<uint32_t>(&chunk[4 * index]) - expected) < 500;
  };
  const std::string_view primaries = png_chunk(file, "cHRM");
  return is_near(png_chunk(file, "gAMA"), 0, 45'455) &&
         (primaries.empty() || (is_near(primaries, 2, 64'000) && is_near(primaries, 4, 30'000)));
}

}  // namespace

StoredPicture read_png(const PictureFile& file) {
  const std::string& bytes = *file.bytes;
  StoredPicture stored = read_with_qt(file, "png");
  stored.profile = png_profile(bytes);
  stored.orientation = read_exif(bytes).orientation;
  stored.has_more_frames = !png_chunk(bytes, "fdAT").empty();
  if (png_gamma_means_srgb(bytes)) stored.image.setColorSpace({});
  return stored;
}

std::string_view png_chunk(std::string_view file, std::string_view type) {
  if (!file.starts_with(kPngSignature)) return {};
  // A chunk is its length, its type, its data and a checksum.
  for (size_t at = kPngSignature.size(); at + 8 <= file.size();) {
    const size_t length = qFromBigEndian<uint32_t>(&file[at]);
    if (file.substr(at + 4, 4) == type) return file.substr(at + 8, length);
    at += length + 12;
  }
  return {};
}

std::string with_png_chunk(std::string png, const std::string& chunk) {
  constexpr size_t kAfterHeaderChunk = 33;
  const auto number = [](uint32_t value) { return little_endian<4>(qToBigEndian(value)); };
  png.insert(kAfterHeaderChunk, number(chunk.size() - 4) + chunk + number(crc32_of(chunk)));
  return png;
}

std::string with_png_text(std::string png, std::string_view key, const std::string& text) {
  using namespace std::string_view_literals;
  const QString letters = QString::fromStdString(text);
  const bool is_latin1 =
      std::ranges::all_of(letters, [](QChar letter) { return letter.unicode() <= 0xFF; });
  std::string chunk = is_latin1 ? "tEXt" : "iTXt";
  // After its key, iTXt has a compression flag and method, a language and a translated key.
  chunk.append(key).append(is_latin1 ? "\0"sv : "\0\0\0\0\0"sv);
  chunk += (is_latin1 ? letters.toLatin1() : letters.toUtf8()).toStdString();
  return with_png_chunk(std::move(png), chunk);
}

}  // namespace overpaint

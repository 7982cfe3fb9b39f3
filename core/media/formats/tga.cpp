// Qt reads only uncompressed true-colour TGAs that end with the footer of version 2.
#include <QtEndian>
#include <algorithm>
#include <span>

#include "media/formats/formats.h"

namespace overpaint {
namespace {

struct TgaHeader {
  static constexpr size_t kBytes = 18;
  static constexpr int kPalette = 1;
  static constexpr int kTrueColour = 2;
  static constexpr int kGrey = 3;

  /// The file must be at least `kBytes` long.
  explicit TgaHeader(std::string_view file) : file_(file) {}

  int byte(size_t at) const { return static_cast<uint8_t>(file_[at]); }
  int word(size_t at) const { return qFromLittleEndian<uint16_t>(&file_[at]); }

  size_t palette_offset() const { return kBytes + byte(0); }
  int kind() const { return byte(2) & ~8; }
  bool is_compressed() const { return (byte(2) & 8) != 0; }
  int first_palette_index() const { return word(3); }
  size_t palette_size() const { return byte(1) == 1 ? word(5) : 0; }
  size_t palette_entry_bytes() const { return (byte(7) + 7) / 8; }
  Size size() const { return {word(12), word(14)}; }
  size_t pixel_bytes() const { return (byte(16) + 7) / 8; }
  bool is_right_to_left() const { return (byte(17) & 0x10) != 0; }
  bool is_bottom_up() const { return (byte(17) & 0x20) == 0; }

 private:
  std::string_view file_;
};

bool is_tga_colour_depth(int bits) { return bits == 15 || bits == 16 || bits == 24 || bits == 32; }

QRgb tga_colour(std::string_view bytes) {
  const auto byte = [&](size_t at) { return static_cast<uint8_t>(bytes[at]); };
  if (bytes.size() > 2) return qRgba(byte(2), byte(1), byte(0), bytes.size() == 4 ? byte(3) : 255);
  const auto five_bits = [&](int shift) {
    return ((byte(0) | byte(1) << 8) >> shift & 31) * 255 / 31;
  };
  return qRgb(five_bits(10), five_bits(5), five_bits(0));
}

/// Fills the pixels in the order that they are stored in. False if the file is damaged or cut off.
bool read_tga_pixels(std::string_view file, std::span<QRgb> pixels) {
  const TgaHeader header(file);
  const size_t entry_bytes = header.palette_entry_bytes();
  const size_t pixel_bytes = header.pixel_bytes();
  size_t at = header.palette_offset() + header.palette_size() * entry_bytes;
  const auto colour_at = [&](size_t offset) -> std::optional<QRgb> {
    if (offset + pixel_bytes > file.size()) return std::nullopt;
    if (header.kind() == TgaHeader::kTrueColour)
      return tga_colour(file.substr(offset, pixel_bytes));
    const int first = header.byte(offset);
    if (header.kind() == TgaHeader::kGrey)
      return qRgba(first, first, first, pixel_bytes == 2 ? header.byte(offset + 1) : 255);
    const int index =
        (pixel_bytes == 2 ? header.word(offset) : first) - header.first_palette_index();
    if (index < 0 || static_cast<size_t>(index) >= header.palette_size()) return std::nullopt;
    return tga_colour(file.substr(header.palette_offset() + index * entry_bytes, entry_bytes));
  };
  while (!pixels.empty()) {
    size_t count = pixels.size();
    bool repeats = false;
    if (header.is_compressed()) {
      if (at >= file.size()) return false;
      repeats = header.byte(at) >= 128;
      count = std::min<size_t>(count, header.byte(at++) % 128 + 1);
    }
    for (size_t index = 0; index < count; ++index) {
      const std::optional<QRgb> colour = colour_at(repeats ? at : at + index * pixel_bytes);
      if (!colour) return false;
      pixels[index] = *colour;
    }
    at += (repeats ? 1 : count) * pixel_bytes;
    pixels = pixels.subspan(count);
  }
  return true;
}

}  // namespace

/// TGA has no signature, so a file counts as a TGA if every field of its header is valid.
bool is_tga(std::string_view file) {
  if (file.size() < TgaHeader::kBytes) return false;
  const TgaHeader header(file);
  const int bits = header.byte(16);
  if (header.byte(1) > 1 || header.size().area() == 0 || header.byte(17) >= 0x40) return false;
  if (header.kind() == TgaHeader::kTrueColour) return is_tga_colour_depth(bits);
  if (bits != 8 && bits != 16) return false;
  return header.kind() == TgaHeader::kGrey ||
         (header.kind() == TgaHeader::kPalette && header.palette_size() > 0 &&
          is_tga_colour_depth(header.byte(7)));
}

StoredPicture read_tga(const PictureFile& file) {
  const TgaHeader header(*file.bytes);
  QImage image = allocate_image(header.size(), QImage::Format_ARGB32, file);
  const std::span pixels(reinterpret_cast<QRgb*>(image.bits()), header.size().area());
  if (!read_tga_pixels(*file.bytes, pixels)) return {};
  // Many programs write zeros in the fourth byte of an opaque picture.
  if (std::ranges::all_of(pixels, [](QRgb colour) { return qAlpha(colour) == 0; })) {
    for (QRgb& colour : pixels) colour |= qRgb(0, 0, 0);
  }
  return {std::move(image).mirrored(header.is_right_to_left(), header.is_bottom_up())};
}

}  // namespace overpaint

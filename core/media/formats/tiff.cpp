// Grey, RGB, Lab and CMYK TIFFs are decoded by libtiff itself, because Qt drops the alpha of grey
// ones and turns CMYK into RGB without the profile. Palettes, YCbCr and the like are left to Qt.
#include <tiffio.h>

#include <QBuffer>
#include <QtEndian>
#include <climits>
#include <cmath>
#include <memory>

#include "base/errors.h"
#include "media/colour_profile.h"
#include "media/formats/formats.h"

namespace overpaint {
namespace {

using TiffHandle = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

constexpr uint32_t kFullSample = 0xFFFF;

/// Returns null if the header is damaged. libtiff's own messages are suppressed.
TiffHandle open_tiff(QBuffer& buffer) {
  const auto silent = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), silent, nullptr);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), silent, nullptr);
  const auto read = [](thandle_t device, void* data, tmsize_t size) -> tmsize_t {
    return static_cast<QBuffer*>(device)->read(static_cast<char*>(data), size);
  };
  const auto write = [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; };
  const auto seek = [](thandle_t handle, toff_t offset, int origin) -> toff_t {
    auto& device = *static_cast<QBuffer*>(handle);
    if (origin == SEEK_CUR) offset += device.pos();
    if (origin == SEEK_END) offset += device.size();
    device.seek(static_cast<qint64>(std::min<toff_t>(offset, device.size())));
    return device.pos();
  };
  const auto close = [](thandle_t) { return 0; };
  const auto size = [](thandle_t device) -> toff_t {
    return static_cast<QBuffer*>(device)->size();
  };
  return {TIFFClientOpenExt("picture", "rm", &buffer, read, write, seek, close, size, nullptr,
                            nullptr, options.get()),
          TIFFClose};
}

template <class Number>
Number tiff_field(TIFF* tiff, uint32_t tag) {
  Number value = 0;
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

int tiff_length(TIFF* tiff, uint32_t tag) {
  return static_cast<int>(std::min<uint32_t>(tiff_field<uint32_t>(tiff, tag), INT_MAX));
}

struct TiffLayout {
  Size size;
  int photometric;
  int bits;
  int sample_format;
  int samples;
  /// How many of a pixel's samples are colours: 1, 3 or 4, or 0 for another kind of picture.
  int colours = 0;
  /// The meaning of the sample after the colours: straight alpha, premultiplied alpha, or neither.
  int extra = EXTRASAMPLE_UNSPECIFIED;

  explicit TiffLayout(TIFF* tiff)
      : size{tiff_length(tiff, TIFFTAG_IMAGEWIDTH), tiff_length(tiff, TIFFTAG_IMAGELENGTH)},
        photometric(tiff_field<uint16_t>(tiff, TIFFTAG_PHOTOMETRIC)),
        bits(tiff_field<uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE)),
        sample_format(tiff_field<uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT)),
        samples(tiff_field<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL)) {
    if (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE) colours = 1;
    if (photometric == PHOTOMETRIC_RGB || is_lab()) colours = 3;
    if (photometric == PHOTOMETRIC_SEPARATED) colours = 4;
    uint16_t count = 0;
    const uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    if (count > 0 && samples > colours) extra = kinds[0];
  }

  bool has_alpha() const { return extra != EXTRASAMPLE_UNSPECIFIED; }
  int used_samples() const { return colours + (has_alpha() ? 1 : 0); }
  bool is_lab() const { return photometric == PHOTOMETRIC_CIELAB; }
  bool is_float() const { return sample_format == SAMPLEFORMAT_IEEEFP; }
  bool has_plain_samples() const {
    return colours > 0 && samples >= colours && (is_float() ? bits == 32 : bits == 8 || bits == 16);
  }

  /// Returns the sample at `index` in a strip or a tile, widened to 16 bits.
  uint16_t sample(const uint8_t* block, int64_t index) const {
    if (bits == 8) return static_cast<uint16_t>(block[index] * 257);
    if (bits == 16) return qFromUnaligned<uint16_t>(block + 2 * index);
    const auto value = qFromUnaligned<float>(block + 4 * index);
    return static_cast<uint16_t>(value > 0 ? std::lround(std::min(value, 1.0F) * kFullSample) : 0);
  }
};

/// Returns each pixel's colour and alpha samples, interleaved. It is empty if the file is damaged.
std::vector<uint16_t> read_tiff_samples(TIFF* tiff, const TiffLayout& layout) {
  const auto [width, height] = layout.size;
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const bool is_planar = tiff_field<uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const int64_t block_width = is_tiled ? tiff_length(tiff, TIFFTAG_TILEWIDTH) : width;
  const int64_t block_height = is_tiled ? tiff_length(tiff, TIFFTAG_TILELENGTH)
                                        : std::min(tiff_length(tiff, TIFFTAG_ROWSPERSTRIP), height);
  const tmsize_t block_bytes = is_tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
  if (block_bytes <= 0 || block_bytes > 16 * kMaxPicturePixels) return {};
  const auto block = std::make_unique_for_overwrite<uint8_t[]>(block_bytes);
  const int used = layout.used_samples();
  const int block_samples = is_planar ? 1 : layout.samples;
  std::vector<uint16_t> samples(layout.size.area() * used);

  const auto read_block = [&](int64_t left, int64_t top, uint16_t plane) {
    const auto x = static_cast<uint32_t>(left);
    const auto y = static_cast<uint32_t>(top);
    const tmsize_t result =
        is_tiled ? TIFFReadTile(tiff, block.get(), x, y, 0, plane)
                 : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), block.get(), -1);
    if (result < 0) return false;
    for (int64_t row = 0; row < std::min(block_height, height - top); ++row) {
      for (int64_t column = 0; column < std::min(block_width, width - left); ++column) {
        uint16_t* pixel = &samples[((top + row) * width + left + column) * used + plane];
        const int64_t first = (row * block_width + column) * block_samples;
        for (int at = 0; at < std::min(block_samples, used); ++at)
          pixel[at] = layout.sample(block.get(), first + at);
      }
    }
    return true;
  };
  for (int plane = 0; plane < (is_planar ? used : 1); ++plane) {
    for (int64_t top = 0; top < height; top += block_height) {
      for (int64_t left = 0; left < width; left += block_width) {
        if (!read_block(left, top, static_cast<uint16_t>(plane))) return {};
      }
    }
  }
  return samples;
}

StoredPicture read_plain_tiff(TIFF* tiff, const TiffLayout& layout, const PictureFile& file) {
  StoredPicture stored{.is_cmyk = layout.colours == 4,
                       .orientation = tiff_field<uint16_t>(tiff, TIFFTAG_ORIENTATION)};
  const bool is_opaque = !layout.has_alpha() && !stored.is_cmyk;
  stored.image =
      allocate_image(layout.size, is_opaque ? QImage::Format_RGBX64 : QImage::Format_RGBA64, file);
  if (stored.is_cmyk && layout.has_alpha())
    stored.cmyk_alpha = allocate_image(layout.size, QImage::Format_Alpha8, file);
  const std::vector<uint16_t> samples = read_tiff_samples(tiff, layout);
  if (samples.empty()) return {};

  const uint16_t* pixel = samples.data();
  for (int row = 0; row < layout.size.height; ++row) {
    auto* target = reinterpret_cast<uint16_t*>(stored.image.scanLine(row));
    for (int column = 0; column < layout.size.width; ++column) {
      const uint32_t alpha = layout.has_alpha() ? pixel[layout.colours] : kFullSample;
      target[3] = static_cast<uint16_t>(alpha);
      for (int channel = 0; channel < std::max(layout.colours, 3); ++channel) {
        uint32_t value = pixel[layout.colours == 1 ? 0 : channel];
        if (layout.extra == EXTRASAMPLE_ASSOCALPHA && alpha > 0)
          value = std::min(value * kFullSample / alpha, kFullSample);
        if (layout.photometric == PHOTOMETRIC_MINISWHITE) value = kFullSample - value;
        // TIFF's a and b are signed, and ICC's have zero at 0x8080.
        if (layout.is_lab() && channel > 0) value = ((value >> 8) ^ 0x80) * 257;
        target[channel] = static_cast<uint16_t>(value);
      }
      if (!stored.cmyk_alpha.isNull())
        stored.cmyk_alpha.scanLine(row)[column] = static_cast<uint8_t>(alpha >> 8);
      pixel += layout.used_samples();
      target += 4;
    }
  }
  if (layout.is_lab()) convert_lab_to_srgb(stored.image);
  if (stored.is_cmyk || layout.bits == 8)
    stored.image.convertTo(is_opaque ? QImage::Format_RGB32 : QImage::Format_RGBA8888);
  if (layout.samples > layout.used_samples())
    stored.warnings.emplace_back(
        "has a channel that is not marked as transparency, and is ignored");
  if (layout.is_float())
    stored.warnings.emplace_back("holds floating-point values, and any outside 0 to 1 are clipped");
  return stored;
}

/// True if a later page is more than a thumbnail. This moves `tiff` past its first page.
bool has_second_page(TIFF* tiff) {
  while (TIFFReadDirectory(tiff) != 0) {
    if ((tiff_field<uint32_t>(tiff, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0) return true;
  }
  return false;
}

}  // namespace

StoredPicture read_tiff(const PictureFile& file) {
  QByteArray bytes = QByteArray::fromRawData(file.bytes->data(), std::ssize(*file.bytes));
  QBuffer buffer(&bytes);
  buffer.open(QIODevice::ReadOnly);
  const TiffHandle tiff = open_tiff(buffer);
  if (!tiff) return {};
  const TiffLayout layout(tiff.get());
  if (layout.sample_format == SAMPLEFORMAT_INT || layout.bits > (layout.is_float() ? 32 : 16)) {
    throw InputError("The picture ", fs::path(file.name), " has samples of ", layout.bits,
                     " bits of a kind that cannot be read: save it with 8 or 16 unsigned bits.");
  }
  StoredPicture stored = layout.has_plain_samples() ? read_plain_tiff(tiff.get(), layout, file)
                                                    : read_with_qt(file, "tiff");
  uint32_t size = 0;
  const char* profile = nullptr;
  if (!layout.is_lab() && TIFFGetField(tiff.get(), TIFFTAG_ICCPROFILE, &size, &profile) != 0)
    stored.profile.assign(profile, size);
  stored.is_lossy = tiff_field<uint16_t>(tiff.get(), TIFFTAG_COMPRESSION) == COMPRESSION_JPEG;
  stored.has_more_frames = has_second_page(tiff.get());
  return stored;
}

}  // namespace overpaint

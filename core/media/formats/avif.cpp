#include <avif/avif.h>

#include <QColorSpace>
#include <QPointF>
#include <array>
#include <memory>

#include "media/formats/formats.h"

namespace overpaint {
namespace {

using AvifDecoder = std::unique_ptr<avifDecoder, decltype(&avifDecoderDestroy)>;

/// Parses everything but the pixels. Returns null if the file is damaged.
AvifDecoder parse_avif(std::string_view file) {
  AvifDecoder decoder(avifDecoderCreate(), avifDecoderDestroy);
  // Older encoders leave out properties that the specification asks for, and viewers accept that.
  decoder->strictFlags = AVIF_STRICT_DISABLED;
  decoder->ignoreXMP = AVIF_TRUE;
  const auto* bytes = reinterpret_cast<const uint8_t*>(file.data());
  if (avifDecoderSetIOMemory(decoder.get(), bytes, file.size()) != AVIF_RESULT_OK ||
      avifDecoderParse(decoder.get()) != AVIF_RESULT_OK)
    decoder.reset();
  return decoder;
}

std::string avif_bytes(const avifRWData& data) {
  return data.size == 0 ? "" : std::string(reinterpret_cast<const char*>(data.data), data.size);
}

/// Returns the EXIF number for AVIF's anticlockwise rotation and mirroring, which override EXIF.
int avif_orientation(const avifImage& image) {
  constexpr std::array<std::array<int, 4>, 3> kByMirrorAndAngle{
      {{1, 8, 3, 6}, {4, 5, 2, 7}, {2, 7, 4, 5}}};
  const bool rotates = (image.transformFlags & AVIF_TRANSFORM_IROT) != 0;
  const bool mirrors = (image.transformFlags & AVIF_TRANSFORM_IMIR) != 0;
  // libavif 0.11 calls this member `mode`, and libavif 1 calls it `axis`.
  const auto [axis] = image.imir;
  return kByMirrorAndAngle.at(mirrors ? 1 + axis % 2 : 0).at(rotates ? image.irot.angle % 4 : 0);
}

/// Returns the colour space that the file's CICP codes give in place of a profile. An invalid
/// result means sRGB. Video transfer curves are read as sRGB's, as browsers do.
QColorSpace avif_colour_space(const avifImage& image) {
  const bool is_linear = image.transferCharacteristics == AVIF_TRANSFER_CHARACTERISTICS_LINEAR;
  if (!is_linear && image.colorPrimaries <= AVIF_COLOR_PRIMARIES_UNSPECIFIED) return {};
  std::array<float, 8> xy{};
  avifColorPrimariesGetValues(image.colorPrimaries, xy.data());
  return {QPointF(xy[6], xy[7]), QPointF(xy[0], xy[1]), QPointF(xy[2], xy[3]),
          QPointF(xy[4], xy[5]),
          is_linear ? QColorSpace::TransferFunction::Linear : QColorSpace::TransferFunction::SRgb};
}

QImage avif_pixels(const avifImage& image, const PictureFile& file) {
  const bool is_deep = image.depth > 8;
  QImage::Format format = is_deep ? QImage::Format_RGBX64 : QImage::Format_RGBX8888;
  if (image.alphaPlane) format = is_deep ? QImage::Format_RGBA64 : QImage::Format_RGBA8888;
  QImage pixels =
      allocate_image({static_cast<int>(image.width), static_cast<int>(image.height)}, format, file);
  avifRGBImage target;
  avifRGBImageSetDefaults(&target, &image);
  target.depth = is_deep ? 16 : 8;
  target.pixels = pixels.bits();
  target.rowBytes = static_cast<uint32_t>(pixels.bytesPerLine());
  if (avifImageYUVToRGB(&image, &target) != AVIF_RESULT_OK) return {};

  avifCropRect crop{};
  avifDiagnostics ignored{};
  if ((image.transformFlags & AVIF_TRANSFORM_CLAP) == 0 ||
      avifCropRectConvertCleanApertureBox(&crop, &image.clap, image.width, image.height,
                                          image.yuvFormat, &ignored) == AVIF_FALSE) {
    return pixels;
  }
  return pixels.copy(static_cast<int>(crop.x), static_cast<int>(crop.y),
                     static_cast<int>(crop.width), static_cast<int>(crop.height));
}

}  // namespace

bool is_avif(std::string_view file) {
  const avifROData data{reinterpret_cast<const uint8_t*>(file.data()), file.size()};
  return avifPeekCompatibleFileType(&data) == AVIF_TRUE;
}

StoredPicture read_avif(const PictureFile& file) {
  const AvifDecoder decoder = parse_avif(*file.bytes);
  if (!decoder || avifDecoderNextImage(decoder.get()) != AVIF_RESULT_OK) return {};
  const avifImage& image = *decoder->image;
  StoredPicture stored{.image = avif_pixels(image, file),
                       .profile = avif_bytes(image.icc),
                       .orientation = avif_orientation(image),
                       .has_more_frames = decoder->imageCount > 1,
                       .is_lossy = true};
  if (stored.profile.empty()) stored.image.setColorSpace(avif_colour_space(image));
  if (image.transferCharacteristics == AVIF_TRANSFER_CHARACTERISTICS_SMPTE2084 ||
      image.transferCharacteristics == AVIF_TRANSFER_CHARACTERISTICS_HLG) {
    stored.warnings.emplace_back(
        "is HDR and is not tone-mapped, so it looks flat: export it as SDR");
  }
  return stored;
}

std::string avif_exif(std::string_view file) {
  if (!is_avif(file)) return "";
  const AvifDecoder decoder = parse_avif(file);
  return decoder ? avif_bytes(decoder->image->exif) : "";
}

}  // namespace overpaint

#include "media/colour_profile.h"

#define CMS_NO_REGISTER_KEYWORD
#include <lcms2.h>

#include <QColorSpace>
#include <memory>
#include <span>

namespace overpaint {
namespace {

using IccProfile = std::unique_ptr<void, decltype(&cmsCloseProfile)>;

/// Converts the image to sRGB in place. Both lcms formats must have the image's pixel size.
bool transform_to_srgb(QImage& image, const IccProfile& profile, cmsUInt32Number from,
                       cmsUInt32Number to) {
  const IccProfile srgb(cmsCreate_sRGBProfile(), cmsCloseProfile);
  const std::unique_ptr<void, decltype(&cmsDeleteTransform)> transform(
      cmsCreateTransform(profile.get(), from, srgb.get(), to, INTENT_PERCEPTUAL, 0),
      cmsDeleteTransform);
  if (!transform) return false;
  for (int row = 0; row < image.height(); ++row)
    cmsDoTransform(transform.get(), image.scanLine(row), image.scanLine(row), image.width());
  return true;
}

std::span<std::array<uint8_t, 4>> four_byte_pixels(QImage& image) {
  return {reinterpret_cast<std::array<uint8_t, 4>*>(image.bits()),
          static_cast<size_t>(image.sizeInBytes() / 4)};
}

/// Marks a CMYK image as RGB, after its first three channels have been converted in place.
void finish_cmyk(StoredPicture& stored) {
  for (auto& pixel : four_byte_pixels(stored.image)) pixel[3] = 255;
  stored.image.reinterpretAsFormat(QImage::Format_RGBX8888);
  if (!stored.cmyk_alpha.isNull()) stored.image.setAlphaChannel(stored.cmyk_alpha);
  stored.is_cmyk = false;
}

/// Applies the ICC profile. Returns false if it is damaged, or is for another colour model.
bool try_colour_profile(StoredPicture& stored) {
  const IccProfile profile(
      cmsOpenProfileFromMem(stored.profile.data(), static_cast<uint32_t>(stored.profile.size())),
      cmsCloseProfile);
  if (!profile) return false;
  QImage& image = stored.image;
  if (stored.is_cmyk) {
    if (!transform_to_srgb(image, profile, TYPE_CMYK_8, TYPE_RGBA_8)) return false;
    finish_cmyk(stored);
    return true;
  }
  const bool is_grey = cmsGetColorSpace(profile.get()) == cmsSigGrayData;
  if (is_grey && !image.allGray()) return false;
  // Qt supports only the usual matrix-and-curves profiles, but applies them faster than lcms.
  const QColorSpace space = QColorSpace::fromIccProfile(QByteArray::fromStdString(stored.profile));
  if (!is_grey && space.isValid() && cmsIsTag(profile.get(), cmsSigAToB0Tag) == 0) {
    image.setColorSpace(space);
    return true;
  }
  constexpr cmsUInt32Number kFirstOfFourWords =
      COLORSPACE_SH(PT_GRAY) | CHANNELS_SH(1) | EXTRA_SH(3) | BYTES_SH(2);
  image.convertTo(image.hasAlphaChannel() ? QImage::Format_RGBA64 : QImage::Format_RGBX64);
  if (image.isNull()) throw std::bad_alloc();
  return transform_to_srgb(image, profile, is_grey ? kFirstOfFourWords : TYPE_RGBA_16,
                           TYPE_RGBA_16);
}

}  // namespace

void apply_colour_profile(StoredPicture& stored) {
  if (!stored.profile.empty()) {
    stored.image.setColorSpace({});
    if (try_colour_profile(stored)) return;
    stored.warnings.emplace_back("has a colour profile that is damaged or unfit, and is ignored");
  } else if (stored.is_cmyk) {
    stored.warnings.emplace_back("is CMYK with no colour profile, so its colours are approximate");
  }
  if (stored.is_cmyk) ignore_colour_profile(stored);
}

void ignore_colour_profile(StoredPicture& stored) {
  stored.image.setColorSpace({});
  if (!stored.is_cmyk) return;
  for (auto& pixel : four_byte_pixels(stored.image)) {
    for (uint8_t& ink : std::span(pixel).first<3>())
      ink = static_cast<uint8_t>((255 - ink) * (255 - pixel[3]) / 255);
  }
  finish_cmyk(stored);
}

void convert_lab_to_srgb(QImage& image) {
  const IccProfile lab(cmsCreateLab4Profile(nullptr), cmsCloseProfile);
  transform_to_srgb(image, lab, TYPE_Lab_16 | EXTRA_SH(1), TYPE_RGBA_16);
}

}  // namespace overpaint

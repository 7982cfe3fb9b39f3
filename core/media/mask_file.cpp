#include "media/mask_file.h"

#include <QImage>
#include <algorithm>
#include <array>
#include <bitset>
#include <numeric>
#include <span>

#include "base/errors.h"
#include "media/decoding.h"

namespace overpaint {
namespace {

/// Alpha from this value up counts as opaque, since editors leave stray values such as 254.
constexpr int kOpaqueAlpha = 250;
/// Under this alpha a pixel's colour is not trusted.
constexpr int kVisibleAlpha = 64;

int highest_channel(QRgb colour) { return std::max({qRed(colour), qGreen(colour), qBlue(colour)}); }
int lowest_channel(QRgb colour) { return std::min({qRed(colour), qGreen(colour), qBlue(colour)}); }
int alpha_of(QRgb colour) { return qAlpha(colour) >= kOpaqueAlpha ? 255 : qAlpha(colour); }

/// The pixels of a mask file, with statistics that show which convention it follows.
struct MaskPixels {
  explicit MaskPixels(const QImage& decoded)
      : image(decoded.convertToFormat(QImage::Format_ARGB32)),
        size{image.width(), image.height()},
        all(reinterpret_cast<const QRgb*>(image.constBits()), size.area()) {
    if (image.isNull()) throw std::bad_alloc();
    for (const QRgb colour : all) {
      const int alpha = alpha_of(colour);
      if (alpha == 255) ++opaque;
      if (alpha < kVisibleAlpha) {
        has_transparent = true;
        continue;
      }
      const int highest = highest_channel(colour);
      const int lowest = lowest_channel(colour);
      has_black = has_black || highest <= 32;
      has_white = has_white || lowest >= 224;
      has_colour = has_colour || highest - lowest > 48;
      // A soft black stroke on transparent white has a grey edge, which must not count as light.
      if (highest >= (alpha == 255 ? 64 : 224)) light_alpha = std::max(light_alpha, alpha);
      shades.set(qRed(colour) / 16 * 256 + qGreen(colour) / 16 * 16 + qBlue(colour) / 16);
    }
  }

  bool is_opaque() const { return opaque == size.area(); }
  bool is_mostly_opaque() const { return 2 * opaque > size.area(); }
  bool looks_like_photo() const { return shades.count() > 100; }
  /// Strokes on a transparent layer seldom reach two corners, and erasing seldom clears three.
  bool has_opaque_corners() const {
    const std::array corners{all.front(), all[size.width - 1], all[all.size() - size.width],
                             all.back()};
    return std::ranges::count(corners, 255, alpha_of) >= 2;
  }
  /// True for a drawing in colour whose only transparency is a few stray pixels.
  bool is_colour_with_stray_alpha() const {
    return has_colour && !looks_like_photo() && 100 * opaque >= 99 * size.area() &&
           !has_transparent;
  }

  template <class Level>
  Mask mask_by(const Level& level) const {
    Mask mask{size, std::vector<uint8_t>(all.size())};
    std::ranges::transform(all, mask.levels.begin(),
                           [&](QRgb colour) { return static_cast<uint8_t>(level(colour)); });
    return mask;
  }

  QImage image;
  Size size;
  std::span<const QRgb> all;
  int64_t opaque = 0;
  bool has_transparent = false;
  bool has_black = false;
  bool has_white = false;
  bool has_colour = false;
  /// The greatest alpha of a light pixel, or 0 if there is none.
  int light_alpha = 0;
  /// The colours that occur, with four bits for each channel.
  std::bitset<4096> shades;
};

/// How a mask file compares with the picture that it belongs to.
struct PictureLikeness {
  /// The mask's opaque part is a copy of the picture.
  bool shows_picture = false;
  /// The picture is also white wherever the mask is transparent, so it was erased there too.
  bool picture_is_erased_too = false;
};

PictureLikeness compare_with_picture(const MaskPixels& pixels, const Picture& picture) {
  constexpr int64_t kMeanDifference = 8;
  // One plain colour would match a blank canvas.
  if (picture.rgb.empty() || pixels.shades.count() < 2 || pixels.opaque == 0) return {};
  const Picture scaled = cut(picture, {0, 0, picture.size}, pixels.size);
  int64_t difference = 0;
  bool is_blank = pixels.has_transparent;
  for (size_t at = 0; at < pixels.all.size(); ++at) {
    const QRgb own = pixels.all[at];
    const int shown = qGray(scaled.rgb[3 * at], scaled.rgb[3 * at + 1], scaled.rgb[3 * at + 2]);
    if (alpha_of(own) == 255) difference += std::abs(qGray(own) - shown);
    if (qAlpha(own) == 0 && shown < 250) is_blank = false;
  }
  const bool shows_picture = difference < kMeanDifference * pixels.opaque;
  return {shows_picture, shows_picture && is_blank};
}

Mask stretched_to_white(Mask mask) {
  const int strongest = std::max<int>(std::ranges::max(mask.levels), 1);
  for (uint8_t& level : mask.levels) level = static_cast<uint8_t>(level * 255 / strongest);
  return mask;
}

/// This and the next function return notices without their subject, "The mask NAME".
MaskReading read_opaque_mask(const MaskPixels& pixels) {
  const auto grey = [](QRgb colour) { return qGray(colour); };
  if (!pixels.has_colour) {
    Mask mask = pixels.mask_by(grey);
    if (std::ranges::max(mask.levels) != 1) return {std::move(mask)};
    return {stretched_to_white(std::move(mask)), {"holds only 0 and 1, so 1 is repainted"}};
  }
  if (pixels.looks_like_photo() || !(pixels.has_black || pixels.has_white))
    return {pixels.mask_by(grey), {"is in colour, and its bright parts are repainted"}};
  if (pixels.has_black) {
    return {stretched_to_white(pixels.mask_by(highest_channel)),
            {"is in colour, and all that is not black is repainted"}};
  }
  const auto ink = [](QRgb colour) { return 255 - lowest_channel(colour); };
  return {stretched_to_white(pixels.mask_by(ink)),
          {"is in colour on white, and the coloured part is repainted"}};
}

MaskReading read_transparent_mask(const MaskPixels& pixels, const Picture& picture) {
  const PictureLikeness likeness = compare_with_picture(pixels, picture);
  const bool is_picture = likeness.shows_picture || pixels.looks_like_photo();
  if (!is_picture && pixels.has_black && pixels.light_alpha > 0) {
    MaskReading reading{pixels.mask_by([&](QRgb colour) {
      return highest_channel(colour) * std::min(alpha_of(colour), pixels.light_alpha) /
             pixels.light_alpha;
    })};
    if (pixels.has_transparent)
      reading.notices = {"is black and white with transparency, and the white is repainted"};
    return reading;
  }
  // ComfyUI, like an eraser, makes the masked part transparent. A1111 paints it on a clear layer.
  const bool is_erased =
      is_picture ? likeness.picture_is_erased_too || pixels.is_mostly_opaque()
                 : pixels.has_black && pixels.is_mostly_opaque() && pixels.has_opaque_corners();
  if (is_erased) {
    return {pixels.mask_by([](QRgb colour) { return 255 - alpha_of(colour); }),
            {"has a part erased, and that transparent part is repainted"}};
  }
  return {pixels.mask_by([](QRgb colour) { return qAlpha(colour); }),
          {"has transparency, and its opaque part is repainted"}};
}

/// Clears faint values that nobody drew: a background that is not quite black, and the ringing that
/// lossy compression leaves around edges.
void remove_faint_marks(Mask& mask, bool is_lossy) {
  std::array<int64_t, 256> counts{};
  for (const uint8_t level : mask.levels) ++counts.at(level);
  const auto count_of = [&](int first, int last) {
    return std::accumulate(counts.begin() + first, counts.begin() + last + 1, int64_t{0});
  };
  if (count_of(128, 255) == 0) return;
  const int darkest = std::ranges::min(mask.levels);
  int black = darkest <= 16 ? darkest : 0;
  int white = 255;
  if (is_lossy) {
    const bool has_hard_edges = 4 * count_of(64, 191) < count_of(192, 255);
    black += has_hard_edges ? 63 : 4;
    white -= has_hard_edges ? 63 : 4;
  }
  for (uint8_t& level : mask.levels) {
    if (level <= black) level = 0;
    if (level >= white) level = 255;
  }
}

/// Grey that is under three pixels wide only smooths the edge of a hard brush.
bool has_grey_area(const Mask& mask) {
  const auto [width, height] = mask.size;
  const auto is_grey_around = [&, size = mask.size](int x, int y) {
    for (int64_t row = std::max(y - 1, 0); row < std::min(y + 2, size.height); ++row) {
      for (int column = std::max(x - 1, 0); column < std::min(x + 2, size.width); ++column) {
        if (mask.levels[row * size.width + column] % 255 == 0) return false;
      }
    }
    return true;
  };
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if (is_grey_around(x, y)) return true;
    }
  }
  return false;
}

}  // namespace

MaskReading read_mask_file(const PictureFile& file) { return read_mask_file(file, {}); }

MaskReading read_mask_file(const PictureFile& file, const Picture& picture) {
  const std::string subject = str("The mask ", fs::path(file.name), " ");
  DecodingReport decoded;
  const MaskPixels pixels(decode_image(file, ColourProfile::Ignore, decoded));
  const Size size = pixels.size;
  const Size wanted = picture.size.area() == 0 ? size : picture.size;
  const double ratio = 1.0 * size.width * wanted.height / size.height / wanted.width;
  if (std::abs(ratio - 1) > 0.02) {
    throw InputError("", subject, "is ", size.text(), ", which is not the shape of the ",
                     picture.size.text(), " picture.");
  }
  const bool is_opaque = pixels.is_opaque() || pixels.is_colour_with_stray_alpha();
  MaskReading reading =
      is_opaque ? read_opaque_mask(pixels) : read_transparent_mask(pixels, picture);
  reading.depends_on_picture = !is_opaque;
  for (std::string& notice : reading.notices) notice = str(subject, notice, ".");
  reading.notices.insert(reading.notices.end(), decoded.notices.begin(), decoded.notices.end());
  remove_faint_marks(reading.mask, decoded.is_lossy);
  reading.has_grey = has_grey_area(reading.mask);
  if (size != wanted) reading.mask = cut(reading.mask, {0, 0, size}, wanted);
  return reading;
}

}  // namespace overpaint

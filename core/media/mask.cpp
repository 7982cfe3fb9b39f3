#include "media/mask.h"

#include <QImage>
#include <algorithm>
#include <span>

namespace overpaint {
namespace {

QImage view_of(const Mask& mask) {
  return {mask.levels.data(), mask.size.width, mask.size.height, mask.size.width,
          QImage::Format_Grayscale8};
}

/// Converts with qGray, because Qt's Grayscale8 conversion applies colour spaces.
Mask mask_of(const QImage& image) {
  const QImage colours = image.convertToFormat(QImage::Format_ARGB32);
  if (colours.isNull()) throw std::bad_alloc();
  Mask mask{{image.width(), image.height()}, {}};
  mask.levels.resize(mask.size.area());
  std::ranges::transform(
      std::span(reinterpret_cast<const QRgb*>(colours.constBits()), mask.levels.size()),
      mask.levels.begin(), [](QRgb colour) { return static_cast<uint8_t>(qGray(colour)); });
  return mask;
}

/// Box-blurs `count` values that lie `stride` apart, repeating the values at both ends.
void blur_line(uint8_t* line, int count, int64_t stride, int radius, std::vector<int>& sums) {
  sums.assign(count + 2 * radius + 1, 0);
  for (int at = 0; at < count + 2 * radius; ++at) {
    sums[at + 1] = sums[at] + line[std::clamp(at - radius, 0, count - 1) * stride];
  }
  for (int at = 0; at < count; ++at) {
    line[at * stride] = (sums[at + 2 * radius + 1] - sums[at] + radius) / (2 * radius + 1);
  }
}

}  // namespace

std::optional<Region> bounds_of(const Mask& mask) {
  QRect bounds;
  for (int row = 0; row < mask.size.height; ++row) {
    const std::string_view line(
        reinterpret_cast<const char*>(&mask.levels[int64_t{row} * mask.size.width]),
        mask.size.width);
    const size_t first = line.find_first_not_of('\0');
    if (first == std::string_view::npos) continue;
    bounds |= QRect(QPoint(static_cast<int>(first), row),
                    QPoint(static_cast<int>(line.find_last_not_of('\0')), row));
  }
  if (bounds.isEmpty()) return std::nullopt;
  return Region{bounds.left(), bounds.top(), {bounds.width(), bounds.height()}};
}

Mask feathered(Mask mask, int radius) {
  const std::optional<Region> marked = bounds_of(mask);
  if (!marked || radius == 0) return mask;
  const int width = mask.size.width;
  const QRect area = QRect(marked->left, marked->top, marked->size.width, marked->size.height)
                         .adjusted(-radius, -radius, radius, radius) &
                     QRect(0, 0, width, mask.size.height);
  std::vector<uint8_t> blurred = mask.levels;
  uint8_t* corner = &blurred[int64_t{area.top()} * width + area.left()];
  std::vector<int> sums;
  for (const int reach : {radius / 2, radius - radius / 2}) {
    for (int64_t row = 0; row < area.height(); ++row)
      blur_line(corner + row * width, area.width(), 1, reach, sums);
    for (int column = 0; column < area.width(); ++column)
      blur_line(corner + column, area.height(), width, reach, sums);
  }
  // A blur falls to half strength at the mask's edge, so it is doubled to join the mask there.
  const uint8_t strongest = std::ranges::max(mask.levels);
  std::ranges::transform(mask.levels, blurred, mask.levels.begin(), [&](int level, int blur) {
    return std::clamp<int>(2 * blur, level, strongest);
  });
  return mask;
}

Mask cut(const Mask& mask, Region region, Size scaled_to) {
  return mask_of(cut(view_of(mask), region)
                     .convertToFormat(QImage::Format_RGB32)
                     .scaled(scaled_to.width, scaled_to.height, Qt::IgnoreAspectRatio,
                             Qt::SmoothTransformation));
}

Picture paste(Picture picture, const Picture& patch, Region region, const Mask& mask) {
  const Picture scaled = cut(patch, {0, 0, patch.size}, region.size);
  const QRect area = QRect(region.left, region.top, region.size.width, region.size.height) &
                     QRect(0, 0, picture.size.width, picture.size.height);
  for (int64_t row = area.top(); row <= area.bottom(); ++row) {
    for (int column = area.left(); column <= area.right(); ++column) {
      const int64_t at = row * picture.size.width + column;
      const int level = mask.levels[at];
      const int64_t in_patch = (row - region.top) * region.size.width + column - region.left;
      const auto blend = [level](uint8_t& value, int fresh) {
        value = (value * (255 - level) + fresh * level + 127) / 255;
      };
      for (int channel = 0; channel < 3; ++channel)
        blend(picture.rgb[3 * at + channel], scaled.rgb[3 * in_patch + channel]);
      if (!picture.alpha.empty())
        blend(picture.alpha[at], scaled.alpha.empty() ? 255 : scaled.alpha[in_patch]);
    }
  }
  return picture;
}

}  // namespace overpaint

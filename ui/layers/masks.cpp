#include "layers/masks.h"

#include <QPainter>
#include <cmath>
#include <span>

#include "layers/layer.h"
#include "layers/paint.h"

namespace overpaint {
namespace {

constexpr int kHalfMarked = 128;

/// Marks each pixel that is within `radius` of a marked one.
void dilate(Mask& mask, int radius) {
  const auto [width, height] = mask.size;
  // The distance from each pixel to the nearest marked one in its column.
  std::vector<uint16_t> distances(mask.levels.size(), radius + 1);
  const auto approach = [&](int64_t at, int64_t from) {
    distances[at] = std::min<int>(distances[at], distances[from] + 1);
  };
  for (int64_t at = 0; at < mask.size.area(); ++at) {
    if (mask.levels[at] >= kHalfMarked) distances[at] = 0;
    if (at >= width) approach(at, at - width);
  }
  for (int64_t at = mask.size.area() - width - 1; at >= 0; --at) approach(at, at + width);

  // How far the disc reaches sideways at each of those distances.
  std::vector<int> reaches(radius + 2, -1);
  for (int distance = 0; distance <= radius; ++distance)
    reaches[distance] = static_cast<int>(std::sqrt(radius * radius - distance * distance));
  for (int64_t row = 0; row < height; ++row) {
    for (const int step : {1, -1}) {
      int64_t at = row * width + (step > 0 ? 0 : width - 1);
      for (int column = 0, reach = -1; column < width; ++column, at += step) {
        reach = std::max(reach - 1, reaches[distances[at]]);
        if (reach >= 0) mask.levels[at] = 255;
      }
    }
  }
}

void invert_levels(Mask& mask) {
  for (uint8_t& level : mask.levels) level = 255 - level;
}

QRect with_margin(const QRect& area, int margin) {
  return area.adjusted(-margin, -margin, margin, margin);
}

}  // namespace

TiledImage combined(const TiledImage& mask, const TiledImage& selection, Combine how) {
  return how == Combine::Replace ? selection
                                 : painted(mask, selection, {.erases = how == Combine::Subtract});
}

TiledImage mask_of_shape(const QPainterPath& shape) {
  const QRect area = shape.boundingRect().toAlignedRect();
  if (area.isEmpty()) return TiledImage::empty_mask();
  check_canvas_area(area);
  QImage marks = blank_image(area.size(), QImage::Format_Alpha8);
  QPainter painter(&marks);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.fillPath(shape.translated(-area.topLeft()), Qt::black);
  painter.end();
  return TiledImage(marks, area.topLeft());
}

TiledImage similar_pixels(const QImage& picture, QPoint corner, QPoint start, int tolerance) {
  start -= corner;
  if (!picture.rect().contains(start)) return TiledImage::empty_mask();
  const int width = picture.width();
  Mask found{{width, picture.height()}, std::vector<uint8_t>(int64_t{width} * picture.height())};
  const uchar* pixels = picture.constBits();
  const uchar* wanted = pixels + 4 * (int64_t{start.y()} * width + start.x());
  const auto joins = [&](int64_t at) {
    return !found.levels[at] &&
           std::equal(wanted, wanted + 4, pixels + 4 * at,
                      [&](int first, int second) { return std::abs(first - second) <= tolerance; });
  };
  // Each seed is widened to a run along its row, and each run beside that one gives another seed.
  for (std::vector seeds{start}; !seeds.empty();) {
    auto [left, row] = seeds.back();
    seeds.pop_back();
    const int64_t line = int64_t{row} * width;
    if (!joins(line + left)) continue;
    while (left > 0 && joins(line + left - 1)) --left;
    int end = left;
    for (; end < width && joins(line + end); ++end) found.levels[line + end] = 255;
    for (const int other : {row - 1, row + 1}) {
      if (other < 0 || other == picture.height()) continue;
      bool is_in_run = false;
      for (int column = left; column < end; ++column) {
        if (!std::exchange(is_in_run, joins(int64_t{other} * width + column)) && is_in_run)
          seeds.emplace_back(column, other);
      }
    }
  }
  return tiled_mask(found, corner);
}

TiledImage mask_of_outline(const QImage& outline, const QRect& area) {
  QImage marks = outline.convertToFormat(QImage::Format_Grayscale8);
  marks.reinterpretAsFormat(QImage::Format_Alpha8);
  if (marks.size() == area.size()) return TiledImage(marks, area.topLeft());
  const double across = 1.0 * area.width() / marks.width();
  const QTransform placing(across, 0, 0, 1.0 * area.height() / marks.height(), area.left(),
                           area.top());
  const QRect used = placing.mapRect(with_margin(TiledImage(marks).bounds(), 1)) & area;
  TiledImage mask = TiledImage::empty_mask();
  TiledImage::each_corner(used, [&](QPoint corner) {
    QImage tile = mask.tile(corner);
    QPainter painter(&tile);
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.setCompositionMode(QPainter::CompositionMode_Source);
    painter.setTransform(placing * QTransform::fromTranslate(-corner.x(), -corner.y()));
    painter.drawImage(0, 0, marks);
    painter.end();
    const int steepness = qRound(16 * across);
    for (uchar& level : std::span(tile.bits(), tile.sizeInBytes()))
      level = std::clamp(kHalfMarked + (2 * level - 255) * steepness / 32, 0, 255);
    mask.set_tile(corner, tile);
  });
  return mask;
}

TiledImage transparent_part(const QImage& picture, QPoint corner) {
  QImage marks = picture.convertToFormat(QImage::Format_Alpha8);
  marks.invertPixels(QImage::InvertRgba);
  return TiledImage(marks, corner);
}

TiledImage inverted_mask(const TiledImage& mask, const QRect& area) {
  Mask marks = levels_of(mask, area);
  invert_levels(marks);
  return tiled_mask(marks, area.topLeft());
}

TiledImage grown(const TiledImage& mask, int pixels, const QRect& frame) {
  if (mask.is_blank() || pixels == 0) return mask;
  const QRect area = with_margin(mask.bounds(), std::abs(pixels)) & (frame | mask.bounds());
  Mask marks = levels_of(mask, area);
  if (pixels < 0) invert_levels(marks);
  dilate(marks, std::abs(pixels));
  if (pixels < 0) invert_levels(marks);
  return tiled_mask(marks, area.topLeft());
}

TiledImage feathered(const TiledImage& mask, int radius) {
  if (mask.is_blank()) return mask;
  const QRect area = with_margin(mask.bounds(), radius);
  return tiled_mask(feathered(levels_of(mask, area), radius), area.topLeft());
}

Mask levels_of(const TiledImage& mask, const QRect& area) {
  const QImage marks = mask.copy(area);
  Mask levels{{area.width(), area.height()}, {}};
  levels.levels.resize(levels.size.area());
  for (int row = 0; row < area.height(); ++row)
    std::copy_n(marks.constScanLine(row), area.width(),
                &levels.levels[int64_t{row} * area.width()]);
  return levels;
}

TiledImage tiled_mask(const Mask& mask, QPoint corner) {
  const auto [width, height] = mask.size;
  return TiledImage(QImage(mask.levels.data(), width, height, width, QImage::Format_Alpha8),
                    corner);
}

Blob mask_png(const TiledImage& mask, const QRect& area) {
  QImage marks = mask.copy(area);
  marks.reinterpretAsFormat(QImage::Format_Grayscale8);
  return make_blob(encode_png(marks));
}

}  // namespace overpaint

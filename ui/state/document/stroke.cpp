#include "state/document/stroke.h"

#include <algorithm>
#include <cmath>

namespace overpaint {
namespace {

constexpr int kSide = TiledImage::kTileSide;

double squared_distance(QPointF point, QPointF start, QPointF end) {
  const QPointF along = end - start;
  const double share =
      QPointF::dotProduct(point - start, along) / (QPointF::dotProduct(along, along) + 1e-9);
  const QPointF away = point - start - along * std::clamp(share, 0.0, 1.0);
  return QPointF::dotProduct(away, away);
}

}  // namespace

QRect Stroke::extend(QPointF point, TiledImage& image) {
  const QPointF start = std::exchange(last_, point);
  const double reach = brush_.diameter / 2 + 1;
  const QRect area =
      QRectF(start, point).normalized().adjusted(-reach, -reach, reach, reach).toAlignedRect();
  image.each_tile(area, [&](QPoint corner) {
    if (squared_distance(corner + QPointF(kSide, kSide) / 2, start, point) >
        std::pow(reach + kSide * 0.71, 2))
      return;
    Coverage& coverage = coverage_[{corner.x(), corner.y()}];
    coverage.resize(size_t{kSide} * kSide);
    if (cover(coverage, start - corner, point - corner,
              area.translated(-corner) & QRect(0, 0, kSide, kSide))) {
      image.set_tile(corner, blend(before_.tile(corner), coverage));
    }
  });
  return area;
}

/// The points are in the tile's coordinates. Returns true if the coverage changed.
bool Stroke::cover(Coverage& coverage, QPointF start, QPointF end, const QRect& area) const {
  const double radius = brush_.diameter / 2 + 0.5;
  const double fade = std::max(1.0, radius * brush_.softness);
  bool changed = false;
  for (int row = area.top(); row <= area.bottom(); ++row) {
    for (int column = area.left(); column <= area.right(); ++column) {
      uint8_t& covered = coverage[row * kSide + column];
      if (covered == 255) continue;
      const double squared = squared_distance({column + 0.5, row + 0.5}, start, end);
      if (squared >= radius * radius) continue;
      const double depth = std::min((radius - std::sqrt(squared)) / fade, 1.0);
      const auto level = static_cast<uint8_t>(qRound(255 * depth * depth * (3 - 2 * depth)));
      changed |= level > covered;
      covered = std::max(covered, level);
    }
  }
  return changed;
}

QImage Stroke::blend(QImage tile, const Coverage& coverage) const {
  const auto mix = [&]<size_t Bytes>(const std::array<int, Bytes>& paint) {
    uchar* value = tile.bits();
    for (const int level : coverage) {
      for (const int target : paint) {
        *value = (*value * (255 - level) + target * level + 127) / 255;
        ++value;
      }
    }
  };
  const QRgb colour = brush_.colour;
  if (tile.depth() == 8) {
    mix(std::array{qAlpha(colour)});
  } else {
    mix(std::array{qBlue(colour), qGreen(colour), qRed(colour), 255});
  }
  return tile;
}

}  // namespace overpaint

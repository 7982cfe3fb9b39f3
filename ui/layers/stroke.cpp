#include "layers/stroke.h"

#include <algorithm>
#include <cmath>

#include "layers/mypaint_stroke.h"

namespace overpaint {
namespace {

/// Going over a place twice adds nothing, so a soft edge stays soft. Pressure sets the width.
class RoundStroke : public Stroke {
 public:
  RoundStroke(const TiledImage& image, const Brush& own, const PenSample& pen)
      : Stroke(image, own), last_(pen) {}

  QRect extend(const PenSample& pen, TiledImage& image) override {
    constexpr int kSide = TiledImage::kTileSide;
    const PenSample start = std::exchange(last_, pen);
    const Segment segment{start.point, pen.point - start.point, radius_at(start), radius_at(pen)};
    const double reach = std::max(segment.first_radius, segment.last_radius) + 0.5;
    const QRect area = QRectF(start.point, pen.point)
                           .normalized()
                           .adjusted(-reach, -reach, reach, reach)
                           .toAlignedRect();
    TiledImage::each_corner(area, [&](QPoint corner) {
      if (segment.nearest_to(corner + QPointF(kSide, kSide) / 2).squared_distance >
          std::pow(reach + kSide * 0.71, 2))
        return;
      QImage& coverage = coverage_[corner];
      if (coverage.isNull()) coverage = blank_image({kSide, kSide}, QImage::Format_Alpha8);
      if (cover(coverage, corner, segment, area & QRect(corner, coverage.size())))
        store(corner, painted_tile(before.tile(corner), coverage, brush.paint), image);
    });
    return area;
  }

 private:
  struct Segment {
    struct Nearest {
      double squared_distance;
      double radius;
    };

    Nearest nearest_to(QPointF point) const {
      const double share =
          std::clamp(QPointF::dotProduct(point - start, along) * inverse_squared_length, 0.0, 1.0);
      const QPointF away = point - start - along * share;
      return {QPointF::dotProduct(away, away), first_radius + (last_radius - first_radius) * share};
    }

    QPointF start;
    QPointF along;
    double first_radius;
    double last_radius;
    double inverse_squared_length = 1 / (QPointF::dotProduct(along, along) + 1e-9);
  };

  double radius_at(const PenSample& pen) const { return brush.diameter / 2 * pen.pressure + 0.5; }

  /// Returns true if the coverage changed.
  bool cover(QImage& coverage, QPoint corner, const Segment& segment, const QRect& area) const {
    bool changed = false;
    for (int row = area.top(); row <= area.bottom(); ++row) {
      uchar* line = coverage.scanLine(row - corner.y());
      for (int column = area.left(); column <= area.right(); ++column) {
        uchar& covered = line[column - corner.x()];
        if (covered == 255) continue;
        const auto [squared, radius] = segment.nearest_to({column + 0.5, row + 0.5});
        if (squared >= radius * radius) continue;
        const double depth =
            std::min((radius - std::sqrt(squared)) / std::max(1.0, radius * brush.softness), 1.0);
        const auto level = static_cast<uchar>(qRound(255 * depth * depth * (3 - 2 * depth)));
        changed |= level > covered;
        covered = std::max(covered, level);
      }
    }
    return changed;
  }

  PenSample last_;
  /// How much the stroke covers each pixel, by the tile's corner.
  QHash<QPoint, QImage> coverage_;
};

}  // namespace

std::unique_ptr<Stroke> Stroke::start(const TiledImage& image, const Brush& brush,
                                      const PenSample& pen) {
  if (brush.mypaint.empty() || image.is_mask() || brush.paint.erases)
    return std::make_unique<RoundStroke>(image, brush, pen);
  return start_mypaint_stroke(image, brush, pen);
}

void Stroke::store(QPoint corner, const QImage& tile, TiledImage& image) const {
  image.set_tile(
      corner, brush.clip ? mixed_tile(before.tile(corner), tile, brush.clip->tile(corner)) : tile);
}

}  // namespace overpaint

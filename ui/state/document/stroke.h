#pragma once

#include <map>

#include "state/document/tiled_image.h"

namespace overpaint {

struct Brush {
  /// In the picture's pixels.
  double diameter = 40;
  /// The share of the radius over which it fades.
  double softness = 0.3;
  /// A mask takes its alpha.
  QRgb colour = 0;
};

/// One drag of a brush. Going over a place twice adds nothing, so a soft edge stays soft.
class Stroke {
 public:
  Stroke(TiledImage before, const Brush& brush, QPointF start)
      : before_(std::move(before)), brush_(brush), last_(start) {}

  /// Paints on to `point`, and gives the area that changed.
  QRect extend(QPointF point, TiledImage& image);

 private:
  using Coverage = std::vector<uint8_t>;

  bool cover(Coverage& coverage, QPointF start, QPointF end, const QRect& area) const;
  QImage blend(QImage tile, const Coverage& coverage) const;

  TiledImage before_;
  Brush brush_;
  QPointF last_;
  /// By the tile's corner.
  std::map<std::pair<int, int>, Coverage> coverage_;
};

}  // namespace overpaint

#pragma once

#include <map>

#include "state/document/tiled_image.h"

namespace overpaint {

struct Brush {
  /// The diameter is in the picture's pixels.
  double diameter = 40;
  /// The share of the radius over which the brush fades out.
  double softness = 0.3;
  /// On a mask, only the colour's alpha is used.
  QRgb colour = 0;
};

/// One drag of a brush. Going over a place twice adds nothing, so a soft edge stays soft.
class Stroke {
 public:
  Stroke(TiledImage before, const Brush& brush, QPointF start)
      : before_(std::move(before)), brush_(brush), last_(start) {}

  /// Extends the stroke to `point`, and returns the area that changed.
  QRect extend(QPointF point, TiledImage& image);

 private:
  using Coverage = std::vector<uint8_t>;

  bool cover(Coverage& coverage, QPointF start, QPointF end, const QRect& area) const;
  QImage blend(QImage tile, const Coverage& coverage) const;

  TiledImage before_;
  Brush brush_;
  QPointF last_;
  /// The stroke's coverage of each tile, by the tile's corner.
  std::map<std::pair<int, int>, Coverage> coverage_;
};

}  // namespace overpaint

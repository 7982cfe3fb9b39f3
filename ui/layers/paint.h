#pragma once

#include "layers/tiled_image.h"

namespace overpaint {

/// What a brush, a fill or an eraser puts down.
struct Paint {
  /// A mask ignores the colour, and is marked.
  QRgb colour = 0;
  double opacity = 1;
  bool erases = false;
  /// True to leave the layer's transparency as it is.
  bool locks_alpha = false;
};

/// Paints a tile wherever `coverage`, a tile of a mask, is marked.
QImage painted_tile(QImage tile, const QImage& coverage, const Paint& paint);
/// The same for a whole image.
TiledImage painted(TiledImage image, const TiledImage& coverage, const Paint& paint);

/// A tile that is `after` where the mask's tile is marked, and `before` elsewhere.
QImage mixed_tile(QImage before, const QImage& after, const QImage& mask);
/// The part of the image that the mask marks.
TiledImage masked_part(const TiledImage& image, const TiledImage& mask);

}  // namespace overpaint

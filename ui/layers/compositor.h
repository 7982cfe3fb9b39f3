#pragma once

#include "layers/layer.h"

namespace overpaint {

/// One tile of the visible layers' composite, at a mipmap level. It is null where none shows.
QImage composite_tile(const Layers& layers, QPoint corner, int level);
/// `area` is in that level's pixels.
QImage composite(const Layers& layers, const QRect& area, int level = 0);
/// The whole composite, with no more tiles than the layers have.
TiledImage merged(const Layers& layers);
/// The composite of an area, scaled down to fit a square of that side.
QImage reduced_composite(const Layers& layers, const QRect& area, int side);

/// These numbers change whenever the composite does: that of one tile, or all of it.
size_t composite_version(const Layers& layers, QPoint corner);
size_t composite_version(const Layers& layers);

}  // namespace overpaint

#pragma once

#include <QTransform>

#include "layers/tiled_image.h"

namespace overpaint {

/// One tile of the transformed image, at a mipmap level. It is null if nothing lands there.
QImage transformed_tile(const TiledImage& image, const QTransform& transform, QPoint corner,
                        int level);

/// A move by whole pixels changes none of them. Throws InputError if the result is too large.
TiledImage transformed(const TiledImage& image, const QTransform& transform);

}  // namespace overpaint

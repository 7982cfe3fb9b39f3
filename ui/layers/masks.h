// Makes and changes masks. A selection in the studio is a mask too.
#pragma once

#include <QPainterPath>

#include "layers/tiled_image.h"
#include "media/mask.h"

namespace overpaint {

/// How a new selection meets the mask.
enum class Combine : uint8_t { Replace, Add, Subtract };

TiledImage combined(const TiledImage& mask, const TiledImage& selection, Combine how);

/// Throws InputError if the shape is too large.
TiledImage mask_of_shape(const QPainterPath& shape);
/// The pixels that are connected to `start`, and differ from its colour by at most `tolerance`
/// levels in each channel. `corner` is the picture's place on the canvas.
TiledImage similar_pixels(const QImage& picture, QPoint corner, QPoint start, int tolerance);
/// Enlarges a black and white picture to the area, and keeps its edge sharp.
TiledImage mask_of_outline(const QImage& outline, const QRect& area);
/// Marks each pixel as much as it is transparent.
TiledImage transparent_part(const QImage& picture, QPoint corner);

TiledImage inverted_mask(const TiledImage& mask, const QRect& area);
/// Moves the mask's edge outwards, or inwards for a negative number. The edge of `frame` does not
/// count as one of the mask.
TiledImage grown(const TiledImage& mask, int pixels, const QRect& frame);
TiledImage feathered(const TiledImage& mask, int radius);

/// These convert to and from the engine's masks.
Mask levels_of(const TiledImage& mask, const QRect& area);
TiledImage tiled_mask(const Mask& mask, QPoint corner);
/// A greyscale PNG, in which white is marked.
Blob mask_png(const TiledImage& mask, const QRect& area);

}  // namespace overpaint

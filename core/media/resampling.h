#pragma once

#include "media/framing.h"
#include "media/picture.h"

namespace overpaint {

/// Resizes as Pillow's Lanczos filter does, to the last bit. Models that edit were trained on
/// references from that filter, and Qt's smooth scaling is visibly softer.
Picture resize_lanczos(Picture picture, Size size);
/// The same with Pillow's bicubic and bilinear filters, which vision encoders were trained with.
Picture resize_bicubic(Picture picture, Size size);
Picture resize_bilinear(Picture picture, Size size);

/// The region `wanted` of what `resize_lanczos` makes of an opaque picture of the size `from`, of
/// which only `part` at `place` is at hand. That must reach three pixels of the smaller size
/// further.
Picture resize_lanczos_part(Picture part, Region place, Size from, Size to, Region wanted);

/// Resizes one byte for each pixel, with the bicubic filter.
std::vector<uint8_t> resize_alpha(std::vector<uint8_t> alpha, Size from, Size to);

}  // namespace overpaint

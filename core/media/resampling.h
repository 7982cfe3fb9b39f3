#pragma once

#include "media/picture.h"

namespace overpaint {

/// Resizes as Pillow's Lanczos filter does, to the last bit. Models that edit were trained on
/// references from that filter, and Qt's smooth scaling is visibly softer.
Picture resize_lanczos(Picture picture, Size size);
/// The same with Pillow's bicubic filter, which vision encoders were trained with.
Picture resize_bicubic(Picture picture, Size size);

}  // namespace overpaint

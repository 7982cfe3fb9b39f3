#pragma once

#include "layers/stroke.h"

namespace overpaint {

/// A stroke that libmypaint paints. Throws InputError if the brush's JSON is not a brush.
std::unique_ptr<Stroke> start_mypaint_stroke(const TiledImage& image, const Brush& brush,
                                             const PenSample& pen);

}  // namespace overpaint

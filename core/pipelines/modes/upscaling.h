// Upscaling models, such as Stability's x4 upscaler. Their denoiser takes the small picture as
// extra channels of latents that have the same size.
#pragma once

#include "models/model.h"

namespace overpaint {

/// The side of the tiles in which a result of that size is made; nothing if it is small enough.
std::optional<int> upscaling_tile(Size size, const Capabilities& capabilities);

/// Fills in the size, the noise level and, for a large picture, the tiles. Throws InputError.
void resolve_upscaling(Request& request, const Model& model, std::optional<Size> picture);

}  // namespace overpaint

// What is particular to Stability's x4 upscaler, whose UNet sees a small picture beside latents of
// the same size.
#pragma once

#include "pipelines/loaded_model.h"
#include "sampling/noise.h"

namespace overpaint {

/// The side of the tiles in which a result of that size is made, if it is large.
std::optional<int> upscaling_tile(Size size, const Architecture& architecture);

/// Fills in the size, the noise level and, for a large picture, the tiles. Throws InputError.
void settle_upscaling(Request& request, const Architecture& architecture,
                      std::optional<Size> picture);

/// The picture as the UNet was trained to see it: with noise of that level.
at::Tensor noised_picture(const at::Tensor& pixels, const Model& model, int level, Noise& noise);

/// What tells the UNet of that level: [1, 1, 1, width].
at::Tensor noise_level_embedding(const Model& model, int level);

}  // namespace overpaint

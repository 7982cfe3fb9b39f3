#pragma once

#include "pipelines/ensemble.h"
#include "sampling/denoiser.h"

namespace overpaint {

/// The ensemble's UNet with guidance and, from the refiner's start on, the refiner's. Only one is
/// held at a time. `conditioning` has each model's passes, and `mask_and_picture` the channels that
/// an inpainting model takes beside the latents. All of the arguments must outlive the result.
Denoiser make_unet_denoiser(const Ensemble& ensemble, const Request& resolved,
                            const std::vector<std::vector<Tensors>>& conditioning,
                            const at::Tensor& mask_and_picture, const Work& work);

}  // namespace overpaint

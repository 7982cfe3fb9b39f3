#pragma once

#include "pipelines/ensemble.h"
#include "sampling/denoiser.h"

namespace overpaint {

/// How much of a picture the UNet takes at a time.
Size unet_tile(Size size, std::optional<int> side, const Architecture& architecture);

/// One model's UNet with guidance. `beside` has the channels that an inpainting or an upscaling
/// model takes beside the latents. All of the arguments must outlive the result.
Denoiser denoiser_of(const LoadedModel& model, const Request& request,
                     const std::vector<Tensors>& passes, const at::Tensor& beside,
                     const Work& work);

/// The ensemble's and, from the start of a refiner of the same latents on, the refiner's. Only one
/// is held at a time. `conditioning` has each model's passes.
Denoiser make_unet_denoiser(const Ensemble& ensemble, const Request& resolved,
                            const std::vector<std::vector<Tensors>>& conditioning,
                            const at::Tensor& beside, const Work& work);

}  // namespace overpaint

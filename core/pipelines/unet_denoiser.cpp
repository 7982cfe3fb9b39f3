#include "pipelines/unet_denoiser.h"

#include <ATen/ops/cat.h>

#include "pipelines/conditioning.h"
#include "pipelines/unet_runner.h"

namespace overpaint {
namespace {

Denoiser denoiser_of(const LoadedModel& model, const Request& request,
                     const std::vector<Tensors>& passes, const at::Tensor& mask_and_picture,
                     const Work& work) {
  const auto unet = std::make_shared<UNetRunner>(model, request.size.value(), passes, work);
  Predictor predictor = [&, unet](const at::Tensor& latents, double timestep) {
    const bool inpaints = model.architecture().inpaints();
    return unet->predict(inpaints ? at::cat({latents, mask_and_picture}, -1) : latents, timestep);
  };
  if (uses_negative_prompt(model.architecture(), request.guidance.value())) {
    predictor = guided(predictor, request.guidance.value(), request.guidance_rescale.value_or(0));
  }
  return make_denoiser(predictor, model.model().diffusion.prediction);
}

}  // namespace

Denoiser make_unet_denoiser(const Ensemble& ensemble, const Request& resolved,
                            const std::vector<std::vector<Tensors>>& conditioning,
                            const at::Tensor& mask_and_picture, const Work& work) {
  Denoiser base = denoiser_of(ensemble.base, resolved, conditioning[0], mask_and_picture, work);
  if (!ensemble.refiner) return base;

  const int timesteps = ensemble.base.model().diffusion.timesteps;
  const double cutoff = std::nearbyint(timesteps - resolved.refiner_start.value() * timesteps);
  const auto current = std::make_shared<std::pair<Denoiser, bool>>(std::move(base), false);
  return [&, current, cutoff](const at::Tensor& x, const Step& step) {
    auto& [denoiser, is_refining] = *current;
    if (step.timestep < cutoff && !std::exchange(is_refining, true)) {
      denoiser = nullptr;  // Lets the base's weights go, if the refiner needs their room.
      denoiser = denoiser_of(*ensemble.refiner, resolved, conditioning[1], mask_and_picture, work);
    }
    return denoiser(x, step);
  };
}

}  // namespace overpaint

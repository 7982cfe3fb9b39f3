#include "pipelines/unet_denoiser.h"

#include <ATen/ops/cat.h>

#include "pipelines/conditioning.h"
#include "pipelines/tiling.h"
#include "pipelines/unet_runner.h"

namespace overpaint {

Size unet_tile(Size size, std::optional<int> side, const Architecture& architecture) {
  if (!side) return size;
  const int step = architecture.vae.reduction();
  return {std::min(size.width, *side / step * step), std::min(size.height, *side / step * step)};
}

Denoiser denoiser_of(const LoadedModel& model, const Request& request,
                     const std::vector<Tensors>& passes, const at::Tensor& beside,
                     const Work& work) {
  const Architecture& architecture = model.architecture();
  const Size size = request.size.value();
  const int step = architecture.vae.reduction();
  const Size tile = unet_tile(size, request.tile, architecture);
  const auto unet = std::make_shared<UNetRunner>(model, tile, passes, work);
  Predictor predictor = [&, unet, size, tile, step](const at::Tensor& latents, double timestep) {
    const bool takes_more = architecture.inpaints() || architecture.upscales();
    const at::Tensor input = takes_more ? at::cat({latents, beside}, -1) : latents;
    const auto predict = [&](const at::Tensor& x) { return unet->predict(x, timestep); };
    if (tile == size) return predict(input);
    // Tiles are blended at every step, so they cannot drift apart (Bar-Tal et al.,
    // "MultiDiffusion").
    return in_tiles(input, {size.height / step, tile.height / step},
                    {size.width / step, tile.width / step}, 1, 1, predict);
  };
  if (uses_negative_prompt(model.architecture(), request.guidance.value())) {
    predictor = guided(predictor, request.guidance.value(), request.guidance_rescale.value_or(0));
  }
  return make_denoiser(predictor, model.model().diffusion.prediction);
}

Denoiser make_unet_denoiser(const Ensemble& ensemble, const Request& resolved,
                            const std::vector<std::vector<Tensors>>& conditioning,
                            const at::Tensor& beside, const Work& work) {
  Denoiser base = denoiser_of(ensemble.base, resolved, conditioning[0], beside, work);
  if (!ensemble.refiner || ensemble.interposer) return base;

  const int timesteps = ensemble.base.model().diffusion.timesteps;
  const double cutoff = std::nearbyint(timesteps - resolved.refiner_start.value() * timesteps);
  const auto current = std::make_shared<std::pair<Denoiser, bool>>(std::move(base), false);
  return [&, current, cutoff](const at::Tensor& x, const Step& step) {
    auto& [denoiser, is_refining] = *current;
    if (step.timestep < cutoff && !std::exchange(is_refining, true)) {
      denoiser = nullptr;  // Lets the base's weights go, if the refiner needs their room.
      denoiser = denoiser_of(*ensemble.refiner, resolved, conditioning[1], beside, work);
    }
    return denoiser(x, step);
  };
}

}  // namespace overpaint

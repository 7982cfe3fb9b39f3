#include "pipelines/unet_denoiser.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>

#include "pipelines/conditioning.h"

namespace overpaint {
namespace {

Denoiser denoiser_of(const LoadedModel& model, const Request& request,
                     const std::vector<Tensors>& passes, const at::Tensor& mask_and_picture,
                     const Work& work) {
  std::vector<std::shared_ptr<Network>> networks;
  for (const Tensors& inputs : passes) {
    const at::Tensor& context = inputs.at("context");
    networks.push_back(
        model.network(model.unet_key(static_cast<int>(context.size(0)), request.size.value(),
                                     static_cast<int>(context.size(2))),
                      work));
  }
  Predictor predictor = [&, networks](const at::Tensor& latents, double timestep) {
    const at::Tensor x =
        model.architecture().inpaints() ? at::cat({latents, mask_and_picture}, -1) : latents;
    std::vector<at::Tensor> predictions;
    for (Tensors inputs : passes) {
      const int64_t batch = inputs.at("context").size(0);
      inputs["latents"] = x.repeat({batch / x.size(0), 1, 1, 1});
      inputs["timestep"] = at::full({batch, 1, 1, 1}, timestep);
      predictions.push_back(
          networks[predictions.size()]->run(inputs, work.stop()).at("prediction"));
    }
    return at::cat(predictions);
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

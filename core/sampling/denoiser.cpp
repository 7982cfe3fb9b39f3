#include "sampling/denoiser.h"

namespace overpaint {

Denoiser make_denoiser(Predictor predictor, Prediction prediction) {
  return [predictor = std::move(predictor), prediction](const at::Tensor& x, const Step& step) {
    const double deviation = std::hypot(step.sigma, 1);
    const at::Tensor latents = x.div(deviation);
    const at::Tensor output = predictor(latents, step.timestep);
    return prediction == Prediction::Epsilon ? x.sub(output, step.sigma)
                                             : latents.sub(output, step.sigma).div(deviation);
  };
}

Predictor guided(Predictor both, double guidance, double rescale) {
  return [both = std::move(both), guidance, rescale](const at::Tensor& latents, double timestep) {
    const std::vector<at::Tensor> halves = both(latents, timestep).chunk(2);
    at::Tensor result = halves[0].add(halves[1].sub(halves[0]), guidance);
    if (rescale == 0) return result;
    const auto deviation = [](const at::Tensor& x) { return x.std({1, 2, 3}, true, true); };
    return result.lerp(result.mul(deviation(halves[1]).div(deviation(result))), rescale);
  };
}

Denoiser within_hole(Denoiser denoiser, const at::Tensor& hole, const at::Tensor& picture,
                     const at::Tensor& noise) {
  return [=, denoiser = std::move(denoiser), is_first = true](const at::Tensor& x,
                                                              const Step& step) mutable {
    const at::Tensor shown =
        std::exchange(is_first, false) ? x : picture.add(noise, step.sigma).lerp(x, hole);
    return picture.lerp(denoiser(shown, step), hole);
  };
}

}  // namespace overpaint

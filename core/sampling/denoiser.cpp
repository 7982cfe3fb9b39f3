#include "sampling/denoiser.h"

namespace overpaint {

Denoiser make_denoiser(Predictor predictor, const NoiseProcess& process) {
  return [predictor = std::move(predictor), &process](const at::Tensor& x, const Step& step) {
    const at::Tensor output =
        predictor(process.scale_input(x, step.sigma), process.network_time(step.timestep));
    return process.clean_estimate(x, output, step.sigma);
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

}  // namespace overpaint

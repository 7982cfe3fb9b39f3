#pragma once

#include <span>

#include "sampling/denoiser.h"

namespace overpaint {

struct Sampling {
  std::span<const Step> steps;
  Denoiser denoise;
  std::function<at::Tensor()> noise;
  /// Is told of each finished step, with the estimate of the clean latents.
  std::function<void(const at::Tensor& estimate)> step_done;
  /// DDIM's share of fresh noise.
  double eta = 0;
};

/// Takes `x` from the first step's noise level to the final latents.
at::Tensor sample(const std::string& sampler, const at::Tensor& x, const Sampling& sampling);

}  // namespace overpaint

#pragma once

#include <span>

#include "sampling/denoiser.h"

namespace overpaint {

struct Sampling {
  std::span<const Step> steps;
  Denoiser denoise;
  std::function<at::Tensor()> noise;
  /// Called after each step, with the estimate of the clean latents.
  std::function<void(const at::Tensor& estimate)> step_done;
  /// DDIM's eta: 0 is deterministic, and 1 adds as much noise as an ancestral step.
  double eta = 0;
  /// See Schedule::clip_range.
  double clip_range = 0;
};

/// Takes `x` from the first step's noise level to the final latents.
at::Tensor sample(Sampler sampler, const at::Tensor& x, const Sampling& sampling);

}  // namespace overpaint

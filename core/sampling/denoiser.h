#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

#include "sampling/noise_process.h"

namespace overpaint {

/// Estimates the clean latents from `x`, which has noise of the level `step.sigma`.
using Denoiser = std::function<at::Tensor(const at::Tensor& x, const Step& step)>;

/// A network's raw output for its scaled input.
using Predictor = std::function<at::Tensor(const at::Tensor& latents, double timestep)>;

/// `process` must outlive the result.
Denoiser make_denoiser(Predictor predictor, const NoiseProcess& process);

/// Classifier-free guidance. `both` returns twice the batch, the negative prompt's half first.
/// `rescale` pulls the result's deviation back towards the prompt's (Lin et al., section 3.4).
Predictor guided(Predictor both, double guidance, double rescale);

}  // namespace overpaint

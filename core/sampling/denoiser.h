#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

#include "sampling/schedule.h"

namespace overpaint {

/// Estimates the clean latents from `x`, which is them plus noise of deviation `step.sigma`.
using Denoiser = std::function<at::Tensor(const at::Tensor& x, const Step& step)>;

/// A network's raw output for latents of unit variance.
using Predictor = std::function<at::Tensor(const at::Tensor& latents, double timestep)>;

Denoiser make_denoiser(Predictor predictor, Prediction prediction);

/// Classifier-free guidance. `both` gives twice the batch, the negative prompt's predictions first.
/// `rescale` pulls the result's deviation back towards the prompt's (Lin et al., section 3.4).
Predictor guided(Predictor both, double guidance, double rescale);

/// Inpaints with an ordinary model. Where `hole` is 0, from its second call on, the model is shown
/// `picture` with `noise` at the step's level.
Denoiser within_hole(Denoiser denoiser, const at::Tensor& hole, const at::Tensor& picture,
                     const at::Tensor& noise);

}  // namespace overpaint

// A second model that takes the last steps.
#pragma once

#include "pipelines/modes/modes.h"

namespace overpaint {

/// Uses `base` until the timestep falls below `cutoff`, and then the denoiser that `make_refiner`
/// returns. Only one of them holds its weights at a time.
Denoiser with_refiner(Denoiser base, double cutoff, std::function<Denoiser()> make_refiner);

/// A refiner of another family cannot share the base's steps. It repaints the finished latents in a
/// pass of its own, as img2img would repaint their picture.
struct RefiningPass {
  RefiningPass(const ModeContext& first_pass, const at::Tensor& latents);

  ResolvedRequest request;
  Noise noise;
  SamplingStart start;
};

}  // namespace overpaint

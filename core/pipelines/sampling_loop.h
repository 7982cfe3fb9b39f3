#pragma once

#include "pipelines/modes/modes.h"
#include "pipelines/previewer.h"
#include "runtime/tiling.h"

namespace overpaint {

/// Makes the denoiser, which tells of each tile that it begins.
using MakeDenoiser = std::function<Denoiser(const TileProgress&)>;

/// Samples from `start`, and reports the progress. `preview` may be empty. `title` names the
/// denoiser in errors. Returns the latents on the CPU.
at::Tensor run_sampler(const ResolvedRequest& request, const SamplingStart& start, Noise noise,
                       const MakeDenoiser& make_denoiser, const Previewer::Show& preview,
                       const std::string& title, const JobContext& job);

}  // namespace overpaint

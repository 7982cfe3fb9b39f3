#pragma once

#include "pipelines/conditioner.h"
#include "pipelines/controls/control_inputs.h"
#include "runtime/tiling.h"
#include "sampling/denoiser.h"

namespace overpaint {

/// How much of a picture the denoiser takes at a time. A `side` of 0 means all of it.
Size denoiser_tile(Size size, int side, const Model& model);

/// A model's denoiser, with controls, guidance and tiles. `extra_channels` are joined to the
/// latents if the model takes any. All of the arguments must outlive the result.
Denoiser model_denoiser(const LoadedModel& model, const ResolvedRequest& request,
                        const PromptSchedule& prompts, const at::Tensor& extra_channels,
                        const ControlInputs& controls, const TileProgress& tile_begins,
                        const JobContext& job);

}  // namespace overpaint

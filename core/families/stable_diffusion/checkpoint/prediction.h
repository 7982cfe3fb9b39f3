#pragma once

#include "families/stable_diffusion/model.h"

namespace overpaint::stable_diffusion {

/// Sets the prediction type of a checkpoint, which its shapes cannot show, and says what decided:
/// a YAML file beside it, markers or metadata in `rest`, or for SD2 a trial run of its UNet.
void detect_prediction(StableDiffusion& model, const fs::path& path,
                       std::optional<Prediction> in_sidecar, const WeightSource& rest,
                       Observer& observer);

}  // namespace overpaint::stable_diffusion

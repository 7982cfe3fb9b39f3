#pragma once

#include "families/stable_diffusion/model.h"

namespace overpaint::stable_diffusion {

/// Tells a checkpoint, a VAE, a LoRA and an embedding apart by their tensors' names and shapes.
std::optional<Identity> identify_single_file(const WeightSource& file);

/// Opens a single-file model. The request's family and prediction, if set, override detection.
StableDiffusion read_checkpoint(const WeightSource& file, const fs::path& path,
                                const Request& request, Observer& observer);

}  // namespace overpaint::stable_diffusion

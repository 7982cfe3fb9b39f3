// Translates tensor names into diffusers' names, which our networks use. Single-file checkpoints
// have the "original" names of the latent-diffusion and OpenCLIP code.
#pragma once

#include "weights/source.h"

namespace overpaint {

/// Removes the prefixes that training adds to every name: those of DistributedDataParallel and
/// torch.compile, and any key under which a script nested the whole checkpoint.
WeightSource without_wrappers(WeightSource source);

/// Each of these renames one network's tensors from any known naming to diffusers'.
WeightSource standard_unet(WeightSource source);
WeightSource standard_vae(WeightSource source);
WeightSource standard_clip(WeightSource source);

/// Maps each tensor of a UNet from its diffusers name to its original name.
std::map<std::string, std::string> original_unet_names(const WeightSource& unet);

}  // namespace overpaint

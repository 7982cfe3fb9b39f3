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

/// For the VAEs of Qwen-Image, which are Wan's. A video convolution keeps its last time slice,
/// which is all that one frame meets, and the layers between frames are dropped.
WeightSource standard_wan_vae(WeightSource source);

/// For Qwen3 and Qwen3-VL: "layers.0" and "visual.blocks.0", without the output layer.
WeightSource standard_language_model(WeightSource source);

/// A tensor of llama.cpp's file of a vision tower, which `standard_language_model` renames too.
constexpr const char* kMmprojMarker = "v.patch_embd.weight";

}  // namespace overpaint

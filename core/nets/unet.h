// The denoising UNet of Rombach et al., "High-Resolution Image Synthesis with Latent Diffusion
// Models", as diffusers' UNet2DConditionModel names it.
#pragma once

#include "graph/extra_inputs.h"
#include "nets/unet_config.h"

namespace overpaint {

struct UNetShape {
  int64_t batch = 1;
  int64_t height = 8;
  int64_t width = 8;
  int64_t tokens = 77;
  /// SDXL: the length of diffusers' time_ids (original size, crop, and target size or score).
  int64_t size_numbers = 6;
  ExtraInputs extras = {};
};

/// Inputs: latents, timestep, context; pooled and sizes for SDXL; guidance for LCM; for the
/// x4 upscaler noise_level, a row of `noise_level_table`.
/// Output: prediction.
Graph unet_graph(const UNetConfig& config, const UNetShape& shape);

Weight noise_level_table(const UNetConfig& config);

/// The name of each transformer block and its width, in the order of an IP-Adapter's file: down,
/// up and middle.
std::vector<std::pair<std::string, int>> cross_attention_layers(const UNetConfig& config);

}  // namespace overpaint

// Zhang et al., "Adding Conditional Control to Text-to-Image Diffusion Models", as diffusers'
// ControlNetModel and ControlNetUnionModel name it.
#pragma once

#include "nets/unet.h"

namespace overpaint {

struct ControlNetConfig {
  /// It has no up blocks.
  UNetConfig encoder;
  /// The widths of the hint's embedding, which halves the size from each to the next.
  std::vector<int> hint_widths;
  /// For a Union model: how many types of hint it knows, and the width of each one's sinusoid.
  int types = 0;
  int type_width = 0;
};

/// Input: hint, RGB from 0 to 1. Output: features, at the latents' size.
Graph hint_graph(const ControlNetConfig& config, int64_t height, int64_t width);

/// Inputs: the UNet's, and features; for a Union model also types, with a 1 for the hint's type.
/// Outputs: the residuals that ExtraInputs describes.
Graph controlnet_graph(const ControlNetConfig& config, const UNetShape& shape);

}  // namespace overpaint

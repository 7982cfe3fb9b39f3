#pragma once

#include "nets/blocks.h"

namespace overpaint {

struct UNetConfig {
  /// A down, middle or up block: for each resnet, the depth of the transformer after it, or 0.
  struct Block {
    int channels = 0;
    int heads = 0;
    std::vector<int> depths;
    /// True when each layer's first attention is cross-attention, and not self-attention.
    bool only_cross_attention = false;
  };

  std::vector<Block> down;
  /// Distilled models may have no middle block, or one with a single resnet and no transformer.
  std::optional<Block> middle;
  std::vector<Block> up;

  int in_channels = 4;
  int out_channels = 4;
  /// The side of the latents that the UNet was trained on.
  int sample_size = 64;
  int context_width = 768;
  Norm norm;
  bool linear_projection = false;
  op::Sinusoid timestep;
  int time_width = 1280;
  /// LCM: the width of the guidance embedding, or 0.
  int guidance_width = 0;
  /// SDXL: diffusers' addition_time_embed_dim, or 0, and projection_class_embeddings_input_dim.
  int size_width = 0;
  int added_width = 0;

  /// The x4 upscaler: how many levels of noise its picture may have, or 0.
  int noise_levels = 0;

  static UNetConfig read(const Config& config);
};

}  // namespace overpaint

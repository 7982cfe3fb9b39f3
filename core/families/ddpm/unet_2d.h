// diffusers' UNet2DModel: a UNet that takes only a noisy picture and a timestep.
#pragma once

#include "nets/blocks.h"

namespace overpaint::ddpm {

struct UNet2DConfig {
  struct Level {
    int channels = 0;
    /// True when each resnet of the level's down or up block is followed by self-attention.
    bool attends_going_down = false;
    bool attends_going_up = false;
  };

  /// From the largest resolution to the smallest.
  std::vector<Level> levels;
  int layers_per_block = 2;
  bool has_middle_block = true;
  bool middle_attends = true;
  /// The channels of one attention head; 0 for a single head.
  int head_width = 8;
  int downsample_padding = 1;
  Norm norm;
  /// The norm before the middle block's attention may have other groups.
  Norm middle_norm;
  op::Sinusoid timestep;
  int time_width = 0;
  /// The side of the pictures that the UNet was trained on.
  int sample_size = 0;

  /// The UNet halves a picture at each level but the last, so sides must be multiples of this.
  int size_step() const { return 1 << (levels.size() - 1); }

  /// Throws InputError for an option that is not implemented.
  static UNet2DConfig read(const Config& config);
};

/// Inputs: timestep, and latents, which are RGB pixels from -1 to 1. Output: prediction.
Graph unet_2d_graph(const UNet2DConfig& config, int64_t batch, int64_t height, int64_t width);

}  // namespace overpaint::ddpm

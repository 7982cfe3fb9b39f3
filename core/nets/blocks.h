// What the UNet and the VAE have in common.
#pragma once

#include "base/config.h"
#include "graph/builder.h"

namespace overpaint {

constexpr int kMaxLevels = 8;
constexpr int kMaxLayers = 64;
constexpr int kMaxChannels = 16384;

struct Norm {
  int groups = 32;
  double epsilon = 1e-5;
};

/// diffusers' ResnetBlock2D. `time` is the activated time embedding, where there is one.
Value resnet(const Builder& block, Value x, int64_t channels, Norm norm,
             std::optional<Value> time = {});

/// diffusers' Attention from `x` to `context`, without the residual.
Value attend(const Builder& block, Value x, Value context, int heads, Bias bias);

/// Enlarges `x` to `height` by `width` at the end of an up block.
Value upsampler(const Builder& block, Value x, int64_t height, int64_t width);

/// A config's "block_out_channels": the width of each level.
std::vector<int> read_level_widths(const Config& config);

}  // namespace overpaint

// The blocks that UNets and VAEs share.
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

/// diffusers' attention block over a picture: a group norm, self-attention and the residual.
Value spatial_attention(const Builder& block, Value x, int heads, Norm norm);

/// diffusers' TimestepEmbedding: two linear layers with SiLU between them.
Value embedding_mlp(const Builder& block, Value x, int64_t width);

/// Enlarges `x` to `height` by `width` at the end of an up block.
Value upsampler(const Builder& block, Value x, int64_t height, int64_t width);

/// A config's "block_out_channels": the width of each level.
std::vector<int> read_level_widths(const Config& config);

}  // namespace overpaint

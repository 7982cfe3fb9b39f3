// The vision tower of Qwen3-VL, as transformers names it, less the "model.visual." prefix.
#pragma once

#include "base/config.h"
#include "graph/graph.h"

namespace overpaint {

struct VisionConfig {
  int width = 1152;
  int hidden_width = 4304;
  int layers = 27;
  int heads = 16;
  /// The width of the language model, which takes the results.
  int out_width = 4096;
  /// The side of the square table of position embeddings.
  int table_side = 48;
  /// The layers, counted from 0, whose features are added into the language model's first layers.
  std::vector<int> deepstack_layers;

  /// A patch is 16 pixels a side, in two equal frames. Squares of 2x2 patches become one token.
  static constexpr int kPatchSide = 16;
  static constexpr int kTokenSide = 2 * kPatchSide;
  static constexpr int kPatchValues = 3 * 2 * kPatchSide * kPatchSide;

  /// The graph does not read this weight: its rows are interpolated for each picture's size.
  Weight position_table() const {
    return {"pos_embed.weight", {int64_t{table_side} * table_side, width}};
  }
  /// Takes the "vision_config" of Qwen3-VL.
  static VisionConfig read(const Config& config);
};

/// Inputs: patches, with the four of each token side by side, their position_embeddings, and
/// rotations. Outputs: embeddings, and deepstack_0 and so on, with one row for each token.
Graph vision_encoder_graph(const VisionConfig& config, int64_t patches);

}  // namespace overpaint

// Kirillov et al., "Segment Anything", with the names that transformers gives its weights.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace overpaint {

struct SamConfig {
  static constexpr int kPatchSide = 16;
  /// The token for the scores, and then one for each of the four masks.
  static constexpr int kOutputTokens = 5;

  /// The picture's side, in patches.
  int grid = 0;
  int width = 0;
  int hidden_width = 0;
  int heads = 0;
  /// The side of each layer's windows, which is `grid` for a global layer.
  std::vector<int> windows = {};
  double epsilon = 1e-6;

  int decoder_width = 0;
  int decoder_hidden_width = 0;
  /// The width of the attention between the tokens and the picture.
  int cross_width = 0;
  int decoder_heads = 0;
  int decoder_layers = 0;
  int score_width = 0;
  double decoder_epsilon = 1e-6;
};

/// Inputs: patches, and their positions. Output: embedding. The weight of the patches' convolution
/// must have been made that of a linear layer.
Graph sam_encoder_graph(const SamConfig& config);

/// Inputs: embedding, its positions, the tokens, and the count of those that are not padding.
/// Outputs: scores, features, and filter_1 to filter_3. A mask's logits are the product of the
/// features with its filter. The transposed convolutions must have been made linear layers.
Graph sam_decoder_graph(const SamConfig& config, int64_t tokens);

}  // namespace overpaint

// The decoder of Qwen3, as transformers names it, less the "model." prefix. The table of embeddings
// is not part of it, since a prompt reads only a few of its rows.
#pragma once

#include <array>

#include "nets/transformer_blocks.h"

namespace overpaint {

struct LanguageModelConfig {
  int vocabulary = 151936;
  int width = 2560;
  int hidden_width = 9728;
  int layers = 36;
  Heads heads;
  double rope_theta = 1e6;
  /// Qwen3-VL interleaves three axes of position among its frequencies. These count the frequencies
  /// of the rows and of the columns of a picture.
  std::array<int, 2> picture_frequencies = {};

  /// Takes the config of Qwen3, Qwen3-VL or Llama.
  static LanguageModelConfig read(const Config& config);
};

/// Which hidden states are taken from the model.
struct LanguageReadout {
  /// Layer numbers from 1, as indices into transformers' hidden_states.
  std::vector<int> layers;
  /// True if the last layer's state passes the final norm, as it does in transformers.
  bool final_norm = true;
  /// How many of the first layers are followed by the addition of a vision encoder's features.
  int deepstack_layers = 0;
};

/// Inputs: embeddings, rotations, visible_keys for each token, and deepstack_0 and so on.
/// Outputs: state_0 and so on, one for each layer of the readout.
Graph language_model_graph(const LanguageModelConfig& config, const LanguageReadout& readout,
                           int64_t batch, int64_t tokens);

}  // namespace overpaint

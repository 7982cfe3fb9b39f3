// Ye et al., "IP-Adapter: Text Compatible Image Prompt Adapter for Text-to-Image Diffusion Models",
// with the names of its authors' files.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace overpaint {

struct IpAdapterConfig {
  /// The width of the image encoder's embedding or, for Plus, of its hidden states.
  int input_width = 0;
  int context_width = 0;
  int tokens = 0;
  /// Plus has a resampler. Without one, these are 0.
  int resampler_layers = 0;
  int resampler_width = 0;
  int attention_width = 0;
  int hidden_width = 0;
  /// See `cross_attention_layers`.
  std::vector<std::pair<std::string, int>> layers = {};
};

/// Input: encoding, which has `input_tokens` rows. Outputs: "LAYER.keys" and "LAYER.values".
Graph ip_adapter_graph(const IpAdapterConfig& config, int64_t input_tokens);

}  // namespace overpaint

// The encoders of Radford et al., "Learning Transferable Visual Models From Natural Language
// Supervision", as transformers names it, less the "text_model." prefix.
#pragma once

#include "nets/blocks.h"

namespace overpaint {

struct ClipConfig {
  int vocabulary = 49408;
  int positions = 77;
  int width = 768;
  int hidden_width = 3072;
  int layers = 12;
  int heads = 12;
  Activation activation = Activation::QuickGelu;
  double epsilon = 1e-5;
  int projection_width = 768;

  static ClipConfig read(const Config& config);
};

/// Which states are taken from the encoder.
struct ClipReadout {
  /// 1 is the last layer's output, 2 the one before.
  int layer_from_end = 1;
  bool final_norm = true;
  bool pooled = false;
};

/// Inputs: ids, and vectors for the positions whose id is negative; for the pooled vector also
/// end, the position of the first end token.
/// Outputs: states, and pooled if it is asked for.
Graph clip_graph(const ClipConfig& config, const ClipReadout& readout, int64_t batch = 1);

/// The image encoder, less the "vision_model." prefix. Its positions count the class token.
/// Inputs: patches, whose first row is zeros; positions, whose first row has the class token added.
/// Outputs: states, of the layer before the last; embedding.
Graph clip_vision_graph(const ClipConfig& config, int64_t patch_values);

}  // namespace overpaint

// Yang et al., "Depth Anything V2": a DINOv2 backbone and a DPT head, as transformers names them.
#pragma once

#include <array>

#include "graph/graph.h"

namespace overpaint {

struct DepthAnythingConfig {
  static constexpr int kPatchSide = 14;

  int width = 0;
  int hidden_width = 0;
  int heads = 0;
  /// The layers, counted from 1, whose results the neck reads.
  std::array<int, 4> taps = {};
  std::array<int, 4> neck_widths = {};
  int fusion_width = 0;
  int head_width = 0;
};

/// Inputs: patches and positions, as for `clip_vision_graph`, of a picture with that many patches.
/// Output: depth, which is larger for what is nearer.
///
/// The weights of the patches' convolution and of the transposed ones must have been made those of
/// linear layers.
Graph depth_anything_graph(const DepthAnythingConfig& config, int64_t rows, int64_t columns);

}  // namespace overpaint

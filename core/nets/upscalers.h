// The convolutional upscalers: RRDBNet (Wang et al., "ESRGAN"), Real-ESRGAN's SRVGGNetCompact, and
// SPAN (Wan et al., "Swift Parameter-free Attention Network").
#pragma once

#include "graph/builder.h"

namespace overpaint {

struct UpscalerConfig {
  enum class Kind : uint8_t { Rrdb, Compact, Span };

  Kind kind = Kind::Rrdb;
  int width = 64;
  /// RRDBNet's residual-in-residual blocks, or Compact's convolutions before the last.
  int depth = 0;
  /// The channels that each convolution of a dense block adds.
  int growth = 32;
  /// How many times longer each side of the picture becomes.
  int scale = 4;
  /// RRDBNet for a scale of 2 or 1 first turns squares of this side into channels.
  int unshuffle = 1;
  /// True for a SPAN that takes its input around a mean, and not from 0 to 1.
  bool subtracts_mean = false;

  /// The side of the square of pixels that each place of the graph's output holds.
  int shuffle() const { return kind == Kind::Rrdb ? 1 : scale; }
};

/// RRDBNet scales each residual by this.
constexpr float kResidualScale = 0.2F;

/// Input: pixels, `height` by `width` after any unshuffling. Output: pixels, from 0 to 1, before
/// the pixel shuffle. Compact's output still lacks the input that it is added to.
///
/// The weights must be as `read_upscaler` gives them.
Graph upscaler_graph(const UpscalerConfig& config, int64_t height, int64_t width);

}  // namespace overpaint

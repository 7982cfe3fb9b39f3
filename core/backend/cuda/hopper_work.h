// The arguments of the kernels for Hopper's tensor cores (H100, H200), in fp16 or bf16. Like
// work.h, this is compiled by both nvcc and the engine.
#pragma once

#include "backend/cuda/work.h"

namespace overpaint::cuda::hopper {

/// How a product is divided among the blocks.
struct Tiling {
  /// An index into kTiles.
  int tile = 0;
  /// Blocks work in clusters of two, which share each load of the weights.
  bool paired = false;
  /// Into how many parts the sums are split, so that a small result still fills the card.
  int splits = 1;
};

/// The channels that one step of a product sums over, which are 128 bytes.
constexpr int kStepChannels = 64;

/// A convolution or a linear layer with its bias, GEGLU and addend, as one implicit matrix product.
/// The channels of the input and of the result are multiples of 8.
struct Convolution {
  Element element;
  Shape input_shape;
  Shape output_shape;
  const void* input;
  /// [output channel][row][column][input channel]. For an upsampling, four 2x2 windows in turn.
  const void* weight;
  const void* bias;
  const void* addend;
  void* output;
  int window;
  int stride;
  int padding;
  bool upsample;
  bool gated;
  bool addend_per_batch;
  Tiling tiling;
  /// Workspace for each split's result in fp32, if there are several splits.
  float* partials = nullptr;
};

/// Attention without a mask, for heads of one of kHeadWidths.
struct Attention {
  /// [batch][token][head][channel], with `stride` elements from one token to the next.
  struct Tokens {
    const void* data;
    int count;
    int stride;
  };

  Element element;
  Tokens queries, keys, values;
  void* output;
  int batch;
  int heads;
  int head_width;
};

using Work = std::variant<Convolution, Attention>;

/// Both return CUDA's error code, which is 0 if the work was queued.
int launch(const Convolution& convolution, const Queue& queue);
int launch(const Attention& attention, const Queue& queue);

}  // namespace overpaint::cuda::hopper

// What our own CUDA kernels are asked to do. No header of LibTorch's or CUDA's comes in here, so
// that both nvcc and the engine can read it.
#pragma once

#include <algorithm>
#include <variant>

#include "graph/graph.h"

namespace overpaint::cuda {

enum class Element : uint8_t { Fp32, Bf16, Fp16 };

/// An op's first input and its result, which has these sizes. Weights are of the same element.
struct Rows {
  const void* input;
  void* output;
  Element element;
  int batch;
  int pixels;
  int channels;
  /// The fewest pixels that a part is worth making for.
  int split_pixels = 128;

  /// Into how many parts the pixels are split, so that even one picture fills a large card.
  int splits() const {
    const int blocks = batch * ((channels + 63) / 64);
    return std::clamp((pixels + split_pixels - 1) / split_pixels, 1, std::max(1, 1024 / blocks));
  }
};

struct GroupNorm {
  Rows rows;
  const void* scale;
  const void* bias;
  int groups;
  float epsilon;
  bool silu;
  /// [batch][group][mean, variance].
  double* statistics;
  /// Room for [batch][split][channel][2]. Without it, the statistics are taken as given.
  float* partials;
};

struct LayerNorm {
  Rows rows;
  const void* scale;
  const void* bias;
  float epsilon;
};

/// Ends a convolution or a product: bias, activation and addend. It may work in place.
struct Epilogue {
  Rows rows;
  const void* bias;
  Activation activation;
  const void* addend;
  bool addend_per_batch;
  /// If not 0, the result's width. The input then holds the four phases of an upsampling side by
  /// side, on a grid of half the result's size plus one.
  int upsampled_width;
};

using Work = std::variant<GroupNorm, LayerNorm, Epilogue>;

/// Queues the work on a stream. Returns why it could not, or null.
const char* launch(const Work& work, void* stream);

}  // namespace overpaint::cuda

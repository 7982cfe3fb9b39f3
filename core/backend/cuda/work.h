// The arguments of our own CUDA kernels. This includes no LibTorch or CUDA header, so that both
// nvcc and the engine can compile it.
#pragma once

#include <algorithm>
#include <variant>

#include "graph/tensors.h"

namespace overpaint::cuda {

enum class Element : uint8_t { Fp32, Bf16, Fp16 };

/// An op's first input, its result, and the result's sizes. Weights have the same element type.
struct Rows {
  const void* input;
  void* output;
  Element element;
  int batch;
  int pixels;
  int channels;

  /// How many channels a thread reads in one access: 16 bytes of them, if they divide evenly.
  int lanes() const {
    const int widest = element == Element::Fp32 ? 4 : 8;
    return channels % widest == 0 ? widest : 1;
  }
};

constexpr int kGroupNormThreads = 256;

struct GroupNorm {
  Rows rows;
  const void* scale;
  const void* bias;
  int groups;
  float epsilon;
  bool silu;
  /// A block of threads takes this many neighbouring groups, in one of `splits` ranges of pixels.
  int block_groups = 1;
  int splits = 1;
  /// Workspace of [batch][group][split][mean, variance], if there are several splits.
  float* partials = nullptr;
  /// [batch][group][mean, variance], or null if the caller does not need them.
  double* statistics = nullptr;
  /// True if `statistics` is read in place of the input's own, and false if it is written.
  bool statistics_given = false;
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
  /// The result's width for an upsampling, or else 0. The input then holds the four phases of an
  /// upsampling side by side, on a grid of half the result's size plus one.
  int upsampled_width;
};

/// Joins two inputs along the channels.
struct Concat {
  Rows rows;
  const void* second;
  int first_channels;
};

/// The arguments of any kernel that runs on every card.
using Work = std::variant<GroupNorm, LayerNorm, Epilogue, Concat>;

/// Where a kernel is queued.
struct Queue {
  void* stream;
  /// From Hopper on, a kernel may start while the one before it ends (programmatic dependent
  /// launch).
  bool overlaps;
  int multiprocessors;
};

/// Returns CUDA's error code, which is 0 if the work was queued.
int launch(const Work& work, const Queue& queue);

}  // namespace overpaint::cuda

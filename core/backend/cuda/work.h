// The arguments of our own CUDA kernels. This includes no LibTorch or CUDA header, so that both
// nvcc and the engine can compile it.
#pragma once

#include <algorithm>
#include <variant>

#include "graph/tensors.h"
#include "weights/block_formats.h"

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

/// An RMS norm or a layer norm, whose result is multiplied by 1 + `scale` and then has `shift`
/// added. Both are one vector for each batch entry. Any of the three pointers may be null.
struct ModulatedNorm {
  Rows rows;
  const void* weight;
  /// 1 for a weight that is stored as its difference from 1, and otherwise 0.
  float weight_offset;
  const void* scale;
  const void* shift;
  float epsilon;
  bool subtracts_mean;
  bool silu;
};

/// See op::QkNorm. Either pointer may be null.
struct QkNorm {
  Rows rows;
  int head_width;
  const void* weight;
  float weight_offset;
  float epsilon;
  /// The first token's row in a table that has `table_rows` for each batch entry.
  const float* rotations;
  int table_rows;
  bool rotates_halves;
};

/// Ends a convolution or a product: bias, activation, gate and addend. It may work in place.
struct Epilogue {
  Rows rows;
  const void* bias;
  Activation activation;
  const void* addend;
  bool addend_per_batch;
  /// The result's width for an upsampling, or else 0. The input then holds the four phases of an
  /// upsampling side by side, on a grid of half the result's size plus one.
  int upsampled_width;
  /// Multiplies the activated value, before the addend is added. It may be null.
  const void* gate = nullptr;
  bool gate_per_batch = false;
  /// A PReLU's slope for each channel, or else null.
  const void* slopes = nullptr;
};

/// Joins two inputs along the channels.
struct Concat {
  Rows rows;
  const void* second;
  int first_channels;
};

/// Decodes a quantised matrix into `rows`, which has one batch entry and no input.
struct Dequantise {
  Rows rows;
  QuantisedRows matrix;
};

/// The arguments of any kernel that runs on every card.
using Work =
    std::variant<GroupNorm, LayerNorm, ModulatedNorm, QkNorm, Epilogue, Concat, Dequantise>;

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

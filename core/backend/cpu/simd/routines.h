// The vector routines' interface. Each does one thread's share of an op, on raw memory whose
// elements are fp32 or bf16 as the table that it comes from says.
#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace overpaint::cpu {

/// Products take 32 bits at a time from each operand: one fp32, or two neighbours in bf16.
using Word = uint32_t;

/// The rows of a product that stay in registers together.
constexpr int64_t kTileRows = 6;
constexpr int64_t kMaxBlockRows = 32 * kTileRows;
constexpr int64_t kMaxTaps = 9;
/// The keys that attention scores at a time.
constexpr int64_t kKeyBlock = 16 * kTileRows;

struct Range {
  int64_t begin = 0;
  int64_t end = 0;
};

/// A convolution as a matrix product: one row for each point of a grid over the input, one column
/// for each output channel.
struct Convolution {
  const Word* input = nullptr;
  int64_t input_height = 0;
  int64_t input_width = 0;
  int64_t input_words = 0;
  /// `input_words` zeros, which stand for the padding.
  const Word* zeros = nullptr;

  int64_t grid_height = 0;
  int64_t grid_width = 0;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t top = 0;
  int64_t left = 0;

  /// [panel][tap][word][column], and [panel][column]. With Geglu, the second half of each panel
  /// holds the gates of the first.
  const Word* weights = nullptr;
  const float* bias = nullptr;
  Activation activation = Activation::None;

  /// Grid point (y, x) is output pixel (y * spread + first_y, x * spread + first_x).
  void* output = nullptr;
  int64_t channels = 0;
  int64_t spread = 1;
  int64_t first_y = 0;
  int64_t first_x = 0;
  const void* addend = nullptr;
  bool addend_per_batch = false;
};

/// One head of one batch entry.
struct AttentionHead {
  const void* queries = nullptr;
  const void* keys = nullptr;
  const void* values = nullptr;
  void* output = nullptr;
  int64_t query_count = 0;
  int64_t key_count = 0;
  int64_t width = 0;
  /// Elements from one token to the next.
  int64_t stride = 0;
  bool causal = false;

  /// Zeroed room for each block of keys: its keys as [key][key_words], and then its values as
  /// [padded_width][key].
  Word* packed = nullptr;
  int64_t key_words = 0;
  int64_t padded_width = 0;
  int64_t block_words = 0;
};

struct Rows {
  const void* input = nullptr;
  void* output = nullptr;
  int64_t count = 0;
  int64_t channels = 0;
};

struct Routines {
  /// The columns of a weight panel, and the queries that `attend` takes at a time.
  int64_t panel_width;

  void (*convolve)(const Convolution&, Range rows, Range panels);
  void (*pack_keys)(const AttentionHead&);
  /// `scratch` has room for `(key_words + padded_width) * panel_width` words.
  void (*attend)(const AttentionHead&, int64_t first_query, Word* scratch);
  /// Each channel's mean, and its sum of squared deviations.
  void (*moments)(const Rows&, float* means, float* squares);
  void (*scale_and_shift)(const Rows&, const float* scale, const float* shift, bool silu);
  void (*layer_norm)(const Rows&, const float* scale, const float* bias, float epsilon);
};

struct RoutineTables {
  Routines fp32;
  Routines bf16;
};

// simd/routines.cpp is compiled once for each of these.
extern const RoutineTables kAvx512Bf16Routines;
extern const RoutineTables kAvx512Routines;
extern const RoutineTables kAvx2Routines;
extern const RoutineTables kPortableRoutines;

}  // namespace overpaint::cpu

// The vector routines' interface. A routine does one thread's share of an op, on raw memory. Its
// elements are fp32 or bf16, depending on the table that the routine comes from.
#pragma once

#include <cstdint>

#include "graph/tensors.h"
#include "weights/block_formats.h"

namespace overpaint::cpu {

/// Products take 32 bits at a time from each operand: one fp32, or two values in bf16 or int16.
using Word = uint32_t;

/// The rows of a product that stay in registers together.
constexpr int64_t kTileRows = 6;
constexpr int64_t kMaxBlockRows = 32 * kTileRows;
constexpr int64_t kMaxTaps = 9;
constexpr int64_t kMaxKeyBlock = 32 * kTileRows;

struct Range {
  int64_t begin = 0;
  int64_t end = 0;
};

/// A convolution as a matrix product: one row for each output pixel, one column
/// for each output channel.
struct Convolution {
  const Word* input = nullptr;
  int64_t input_height = 0;
  int64_t input_width = 0;
  int64_t input_channels = 0;
  /// The stride between pixels, and the index of the pixel that `input` points at.
  int64_t pixel_words = 0;
  int64_t first_pixel = 0;
  /// A pixel of zeros, which stands for the padding.
  const Word* zeros = nullptr;

  int64_t height = 0;
  int64_t width = 0;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t padding = 0;
  /// 1 if the input is first upsampled to twice its size, else 0.
  int64_t upsample_shift = 0;

  /// [panel][tap][word][column], and [panel][column]. With a gated activation, the second half of
  /// each panel holds the channels that are paired with the first.
  const Word* weights = nullptr;
  /// The panel that `weights` points at.
  int64_t first_panel = 0;
  const float* bias = nullptr;
  int64_t tap_words = 0;
  Activation activation = Activation::None;
  /// For a PReLU.
  const void* slopes = nullptr;

  /// For products in int16: see IntegerPanel.
  const float* scales = nullptr;
  const float* balance = nullptr;
  int64_t group_words = 0;

  void* output = nullptr;
  int64_t channels = 0;
  const void* addend = nullptr;
  bool addend_per_batch = false;
  /// The elements from one pixel to the next, which are more than the channels inside a wider
  /// buffer.
  int64_t output_stride = 0;
  int64_t addend_stride = 0;
  /// One vector for each batch entry, which multiplies the result before the addend is added.
  const void* gate = nullptr;

  [[gnu::always_inline]] const Word* pixel_at(int64_t batch, int64_t y, int64_t x) const {
    y >>= upsample_shift;
    x >>= upsample_shift;
    if (y < 0 || y >= input_height || x < 0 || x >= input_width) return zeros;
    return input + ((batch * input_height + y) * input_width + x - first_pixel) * pixel_words;
  }
};

/// The types in which weights can be packed without being widened first.
enum class StoredType : uint8_t { Fp32, Fp16, Bf16 };

/// One panel of weights to quantise to int16.
struct IntegerPanel {
  /// Each column's weights as [channel][tap], or null for a column of padding.
  const void* const* columns = nullptr;
  StoredType type = StoredType::Fp32;
  /// Room for one vector of columns in fp32, with their length rounded up to whole vectors.
  float* scratch = nullptr;
  int64_t channels = 0;
  int64_t taps = 0;
  /// A factor for each channel, as in SmoothQuant: inputs are multiplied by it, weights divided.
  const float* balance = nullptr;

  /// [tap][word][column].
  Word* weights = nullptr;
  int64_t tap_words = 0;
  /// [group][column]. A group is the same `group_words` words of every tap.
  float* scales = nullptr;
  int64_t group_words = 0;
};

/// A linear layer whose weight is quantised. Its matrix has a row for each output channel, with the
/// stored values and then the `rank` values of the side branch.
struct QuantisedLayer {
  /// Parts of equal size, which lie below one another.
  const QuantisedRows* parts = nullptr;
  int64_t rows = 0;
  bool gated = false;
  const void* up = nullptr;
  int64_t rank = 0;
  /// For products in int16: the reciprocal of IntegerPanel::balance, and the panels' scales.
  const float* inverse_balance = nullptr;
  const float* scales = nullptr;
};

/// Winograd's kernel makes a patch of outputs from a square of kPoints by kPoints products.
constexpr int64_t kPatchSide = 4;
constexpr int64_t kPoints = 6;
/// How many words of each tap Winograd's kernel transforms at a time.
constexpr int64_t kChunkWords = 64;

/// Where a thread keeps its transformed values, in words. Each point has a plane of each kind.
struct WinogradScratch {
  /// Keeps the planes from falling on the same sets of the cache.
  static constexpr int64_t kGap = 16;

  [[gnu::always_inline]] WinogradScratch(int64_t patches, int64_t tap_words, int64_t panel_width)
      : rows((patches + kTileRows - 1) / kTileRows * kTileRows),
        chunks((tap_words + kChunkWords - 1) / kChunkWords),
        weight_plane(kChunkWords * panel_width + kGap),
        sum_plane(rows * panel_width + kGap),
        input_plane(rows * kChunkWords + (rows / kGap + 1) * kGap) {}

  [[gnu::always_inline]] int64_t weights(int64_t x) const { return x * weight_plane; }
  [[gnu::always_inline]] int64_t sums(int64_t point) const {
    return weights(kPoints) + point * sum_plane;
  }
  /// In int16, the rows are followed by their scales.
  [[gnu::always_inline]] int64_t inputs(int64_t chunk, int64_t point) const {
    return sums(kPoints * kPoints) + (chunk * kPoints * kPoints + point) * input_plane;
  }

  int64_t rows;
  int64_t chunks;
  int64_t weight_plane;
  int64_t sum_plane;
  int64_t input_plane;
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
  int64_t key_stride = 0;
  bool causal = false;
  /// How many keys each query sees, or null. With a step of 0, one count serves all queries.
  const float* visible_keys = nullptr;
  int64_t visible_step = 0;
  /// The keys that are scored at a time: a multiple of kTileRows, or for AMX of kAmxBlock.
  int64_t key_block = 0;

  /// Zeroed memory for each block of keys: its keys as [key][key_words], and then its values as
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

/// The arguments of op::QkNorm.
struct HeadNorm {
  int64_t width = 0;
  /// Either may be null. `rotations` is the first row's.
  const float* scale = nullptr;
  const float* rotations = nullptr;
  float epsilon = 0;
  bool rotates_halves = false;
};

struct ConvRoutines {
  void (*direct)(const Convolution&, Range rows, Range panels);
  /// For a 3x3 window with stride 1 and no gated activation. See WinogradScratch.
  void (*winograd)(const Convolution&, Range patches, Range panels, float* scratch);
  /// Decodes one panel into the order of Convolution::weights.
  void (*unpack)(const QuantisedLayer&, int64_t panel, Word* weights);
};

struct AttentionRoutines {
  void (*pack_keys)(const AttentionHead&);
  /// `scratch` has room for `(key_words + padded_width) * panel_width` words.
  void (*attend)(const AttentionHead&, int64_t first_query, Word* scratch);
};

struct Routines {
  /// The columns of a weight panel, and the queries that `attend` takes at a time.
  int64_t panel_width;
  /// In int16, the words of a tap are a multiple of this.
  int64_t lanes;

  /// With products in the elements' own type. bf16 is too coarse for Winograd's kernel.
  ConvRoutines floating;
  /// With products in int16. `direct` reads pixels that `quantize` has made.
  ConvRoutines integer;
  /// Writes each row as `words` words of int16, and then their scale.
  void (*quantize)(const Rows&, const float* balance, int64_t words);
  void (*pack_integers)(const IntegerPanel&);
  /// Sums |x| / (the row's norm) down each column, and the square of that too.
  void (*measure_columns)(const Rows&, StoredType, float* shares, float* squares);
  void (*decode_row)(const QuantisedLayer&, int64_t row, float* values);
  /// The scale that brings a row of weights to int16, once it is multiplied by `inverse_balance`.
  float (*integer_scale)(const float* row, const float* inverse_balance, int64_t count);

  AttentionRoutines attention;
  /// With products in int16, for fp32 elements only.
  AttentionRoutines integer_attention;
  /// Each channel's mean, and its sum of squared deviations.
  void (*moments)(const Rows&, float* means, float* squares);
  void (*scale_and_shift)(const Rows&, const float* scale, const float* shift, bool silu);
  void (*layer_norm)(const Rows&, const float* scale, const float* bias, float epsilon);
  void (*rms_norm)(const Rows&, const float* scale, const float* bias, float epsilon, bool silu);
  void (*qk_norm)(const Rows&, const HeadNorm&);
  /// The gate has `gate_stride` elements from one row to the next. The addend may be null.
  void (*gate)(const Rows&, const void* gate, int64_t gate_stride, const void* addend);
};

struct RoutineTables {
  Routines fp32;
  Routines bf16;
};

// simd/routines.cpp is compiled once for each of these tables.
extern const RoutineTables kAvx512Bf16Routines;
extern const RoutineTables kAvx512VnniRoutines;
extern const RoutineTables kAvx512Routines;
extern const RoutineTables kAvx2Routines;
extern const RoutineTables kPortableRoutines;

/// AMX multiplies blocks of this many rows, columns and bf16 values at a time.
constexpr int64_t kAmxBlock = 32;

/// The outputs that AMX computes from one copy of their inputs. The pictures of a batch are stacked
/// for this, with a spare line below each, so that small ones share a pass over the weights.
struct AmxRegion {
  int64_t batch = 0;
  Range lines;
  Range columns;

  /// The inputs in a line of the copy. Outputs are numbered as if their lines were as long.
  [[gnu::always_inline]] int64_t pitch(int64_t stride) const {
    return stride * (columns.end - columns.begin - 1) + 3;
  }
  [[gnu::always_inline]] int64_t outputs(int64_t stride) const {
    const int64_t count =
        (lines.end - lines.begin - 1) * pitch(stride) + columns.end - columns.begin;
    return (count + kAmxBlock - 1) / kAmxBlock * kAmxBlock;
  }
  /// The inputs that the first `count` outputs read.
  [[gnu::always_inline]] int64_t inputs(int64_t stride, int64_t count) const {
    return stride * count + 2 * pitch(stride) + 2;
  }
};

/// Products in bf16 on Intel's matrix unit.
struct AmxRoutines {
  /// Copies up to kAmxBlock rows into the order that `multiply` reads.
  void (*pack_rows)(const Rows&);
  /// A linear layer, with the weights of kAvx512Bf16Routines, whose input starts with the packed
  /// row `first_pixel`. `sums` has room for the rows, in whole blocks, times the panels' columns.
  void (*multiply)(const Convolution&, Range rows, Range panels, float* sums);
  /// A 3x3 window, whose weights are [panel][chunk][tap][word][column] in panels and chunks of
  /// kAmxBlock channels. `copy` has room for the region's inputs, and `sums` for a row of
  /// Routines::panel_width floats for each of its outputs.
  void (*convolve)(const Convolution&, const AmxRegion&, Range panels, Word* copy, float* sums);
  void (*attend)(const AttentionHead&, int64_t first_query, Word* scratch);
};
extern const AmxRoutines kAmxRoutines;

}  // namespace overpaint::cpu

// How quantised weights are stored. The file reader, the CPU's routines and the CUDA kernel all
// decode with this code.
#pragma once

#include <cstdint>
#include <cstring>

// Always inlined, because the linker might otherwise keep a copy that needs AVX-512.
#ifdef __CUDACC__
#define OVERPAINT_KERNEL_CODE __device__ __forceinline__
#else
#define OVERPAINT_KERNEL_CODE [[gnu::always_inline]] inline
#endif

namespace overpaint {

/// The first ten are GGUF's types. Those are spelled as in ggml, without the underscore.
enum class BlockFormat : uint8_t {
  Q40,
  Q41,
  Q50,
  Q51,
  Q80,
  Q2K,
  Q3K,
  Q4K,
  Q5K,
  Q6K,
  Int8,
  Fp8E4M3,
  Fp8E5M2,
  Nvfp4
};

/// The most values that a block, or a group of ConvRot, may have.
constexpr int kMaxBlockValues = 256;
/// A row of a quantised matrix, and a run of values with one scale, are multiples of this.
constexpr int kMinRowValues = 32;

/// Each format decodes the values of a block from `index` on. `L` says how many: it is OneValue
/// below, or the CPU's VectorValues.
namespace blocks {

/// Unpacks fields of `Bits` bits. The lowest bits of `Run` bytes hold the first `Run` fields, their
/// next bits the next ones, and so on.
template <class L, int Bits, int Run>
OVERPAINT_KERNEL_CODE auto field(const uint8_t* bytes, int index) {
  constexpr int kPerByte = 8 / Bits;
  const int byte = index / (Run * kPerByte) * Run + index % Run;
  return (L::bytes(bytes + byte) >> (index / Run % kPerByte * Bits)) & ((1 << Bits) - 1);
}

/// Decodes one value at a time, for the file reader and for a GPU's thread.
struct OneValue {
  OVERPAINT_KERNEL_CODE static int bytes(const uint8_t* first) { return *first; }
  OVERPAINT_KERNEL_CODE static int signed_bytes(const uint8_t* first) {
    return (*first ^ 128) - 128;
  }
  /// Bits are counted from the lowest of each byte, and nibbles from the highest.
  OVERPAINT_KERNEL_CODE static int bits(const uint8_t* bytes, int index) {
    return (bytes[index / 8] >> index % 8) & 1;
  }
  OVERPAINT_KERNEL_CODE static int nibbles(const uint8_t* bytes, int index) {
    return (bytes[index / 2] >> (index % 2 == 0 ? 4 : 0)) & 15;
  }
  OVERPAINT_KERNEL_CODE static float convert(int level) { return static_cast<float>(level); }
  OVERPAINT_KERNEL_CODE static float from_bits(int bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
  }
  OVERPAINT_KERNEL_CODE static float half(const uint8_t* bytes);
};

/// Decodes a float that has a sign, `Exponent` bits and `Mantissa` bits. Codes from `NotFinite` on
/// are infinite or NaN. No fp32 on the way is subnormal, on which some processors are slow.
template <class L, int Exponent, int Mantissa, int NotFinite>
OVERPAINT_KERNEL_CODE auto small_float(auto code) {
  constexpr int kBias = (1 << (Exponent - 1)) - 1;
  constexpr int kSign = 1 << (Exponent + Mantissa);
  constexpr float kSmallest = 1.F / (1 << (kBias + Mantissa - 1));
  const auto size = code & (kSign - 1);
  const auto bits = size << (23 - Mantissa);
  const auto normal =
      L::from_bits(size >= NotFinite ? bits | 0x7F800000 : bits + ((127 - kBias) << 23));
  const auto magnitude = size < (1 << Mantissa) ? L::convert(size) * kSmallest : normal;
  return (code & kSign) != 0 ? -magnitude : magnitude;
}

OVERPAINT_KERNEL_CODE float OneValue::half(const uint8_t* bytes) {
  return small_float<OneValue, 5, 10, 0x7C00>(bytes[0] | bytes[1] << 8);
}

template <int Values, int Bytes>
struct Block {
  static constexpr int kValues = Values;
  static constexpr int kBytes = Bytes;
};

/// A scale, and signed bytes.
struct Q80 : Block<32, 34> {
  template <class L>
  OVERPAINT_KERNEL_CODE static auto decode(const uint8_t* block, int index) {
    return L::half(block) * L::convert(L::signed_bytes(block + 2 + index));
  }
};

/// Q4_0, Q4_1, Q5_0 and Q5_1: a scale, perhaps a minimum, perhaps the fifth bits, and the nibbles.
template <int Bits, bool HasMinimum>
struct Q4OrQ5 : Block<32, 4 * Bits + (HasMinimum ? 4 : 2)> {
  template <class L>
  OVERPAINT_KERNEL_CODE static auto decode(const uint8_t* block, int index) {
    const uint8_t* fifth_bits = block + (HasMinimum ? 4 : 2);
    auto level = field<L, 4, 16>(fifth_bits + (Bits == 5 ? 4 : 0), index);
    if (Bits == 5) level |= L::bits(fifth_bits, index) << 4;
    return HasMinimum ? L::half(block) * L::convert(level) + L::half(block + 2)
                      : L::half(block) * L::convert(level - (1 << (Bits - 1)));
  }
};

/// Sixteen pairs of a 4-bit scale and minimum, the levels, and then the scales of both.
struct Q2K : Block<256, 84> {
  template <class L>
  OVERPAINT_KERNEL_CODE static auto decode(const uint8_t* block, int index) {
    const float scale = L::half(block + 80) * static_cast<float>(block[index / 16] & 15);
    const float minimum = L::half(block + 82) * static_cast<float>(block[index / 16] >> 4);
    return scale * L::convert(field<L, 2, 32>(block + 16, index)) - minimum;
  }
};

/// The levels' third bits, their lower bits, sixteen 6-bit scales, and the scale of those.
struct Q3K : Block<256, 110> {
  template <class L>
  OVERPAINT_KERNEL_CODE static auto decode(const uint8_t* block, int index) {
    const int own = field<OneValue, 4, 8>(block + 96, index / 16) |
                    field<OneValue, 2, 4>(block + 104, index / 16) << 4;
    const auto level = field<L, 2, 32>(block + 32, index) | field<L, 1, 32>(block, index) << 2;
    return L::half(block + 108) * static_cast<float>(own - 32) * L::convert(level - 4);
  }
};

/// Q4_K and Q5_K: two scales, eight pairs of a 6-bit scale and minimum, perhaps the fifth bits, and
/// the nibbles.
template <int Bits>
struct Q4OrQ5K : Block<256, 32 * Bits + 16> {
  /// `half` is 0 for the scale and 1 for the minimum. The last four pairs keep their top bits above
  /// the first four.
  OVERPAINT_KERNEL_CODE static float six_bits(const uint8_t* block, int group, int half) {
    const int first = block[4 + 4 * half + group % 4];
    return static_cast<float>(
        group < 4 ? first & 63 : ((block[8 + group] >> (4 * half)) & 15) | (first >> 6) << 4);
  }

  template <class L>
  OVERPAINT_KERNEL_CODE static auto decode(const uint8_t* block, int index) {
    auto level = field<L, 4, 32>(block + (Bits == 5 ? 48 : 16), index);
    if (Bits == 5) level |= field<L, 1, 32>(block + 16, index) << 4;
    return L::half(block) * six_bits(block, index / 32, 0) * L::convert(level) -
           L::half(block + 2) * six_bits(block, index / 32, 1);
  }
};

/// The nibbles, the top bits, sixteen 8-bit scales, and the scale of those.
struct Q6K : Block<256, 210> {
  template <class L>
  OVERPAINT_KERNEL_CODE static auto decode(const uint8_t* block, int index) {
    const auto own = static_cast<float>(OneValue::signed_bytes(block + 192 + index / 16));
    const auto level = field<L, 4, 64>(block, index) | field<L, 2, 32>(block + 128, index) << 4;
    return L::half(block + 208) * own * L::convert(level - 32);
  }
};

// The formats of safetensors files keep their scales apart from their values.

struct Int8 : Block<32, 32> {
  template <class L>
  OVERPAINT_KERNEL_CODE static auto decode(const uint8_t* block, int index) {
    return L::convert(L::signed_bytes(block + index));
  }
};

template <int Exponent, int NotFinite>
struct Fp8 : Block<32, 32> {
  template <class L>
  OVERPAINT_KERNEL_CODE static auto decode(const uint8_t* block, int index) {
    return small_float<L, Exponent, 7 - Exponent, NotFinite>(L::bytes(block + index));
  }
};
using Fp8E4M3 = Fp8<4, 0x7F>;

struct Nvfp4 : Block<32, 16> {
  template <class L>
  OVERPAINT_KERNEL_CODE static auto decode(const uint8_t* block, int index) {
    return small_float<L, 2, 1, 8>(L::nibbles(block, index));
  }
};

}  // namespace blocks

/// Calls `visit` with the format's struct from above.
inline auto visit_format(BlockFormat format, const auto& visit) {
  using namespace blocks;
  switch (format) {
    case BlockFormat::Q40: return visit(Q4OrQ5<4, false>());
    case BlockFormat::Q41: return visit(Q4OrQ5<4, true>());
    case BlockFormat::Q50: return visit(Q4OrQ5<5, false>());
    case BlockFormat::Q51: return visit(Q4OrQ5<5, true>());
    case BlockFormat::Q80: return visit(Q80());
    case BlockFormat::Q2K: return visit(Q2K());
    case BlockFormat::Q3K: return visit(Q3K());
    case BlockFormat::Q4K: return visit(Q4OrQ5K<4>());
    case BlockFormat::Q5K: return visit(Q4OrQ5K<5>());
    case BlockFormat::Q6K: return visit(Q6K());
    case BlockFormat::Int8: return visit(Int8());
    case BlockFormat::Fp8E4M3: return visit(Fp8E4M3());
    case BlockFormat::Fp8E5M2: return visit(Fp8<5, 0x7C>());
    case BlockFormat::Nvfp4: break;
  }
  return visit(Nvfp4());
}

/// A quantised matrix in memory. A value is decoded from its block, then rotated, and then scaled.
struct QuantisedRows {
  BlockFormat format = BlockFormat::Q80;
  int64_t rows = 0;
  int64_t columns = 0;
  /// ConvRot has multiplied each group of this many values by a Hadamard matrix, which is its own
  /// inverse. It is a power of 4, and 1 for no rotation.
  int rotation = 1;
  /// How many neighbours in a row share one of `scales`.
  int64_t scale_run = 0;
  const uint8_t* blocks = nullptr;
  /// These two go row by row, and may be null. nvfp4 has one scale in fp8 for every 16 values.
  const float* scales = nullptr;
  const uint8_t* fp8_scales = nullptr;

  /// The block that holds a value.
  template <class Format>
  OVERPAINT_KERNEL_CODE const uint8_t* block_at(int64_t row, int64_t column) const {
    return blocks + (row * columns + column) / Format::kValues * Format::kBytes;
  }

  /// The product of the scales that are stored outside a value's block.
  OVERPAINT_KERNEL_CODE float scale_at(int64_t row, int64_t column) const {
    const float scale =
        scales ? scales[scale_run == columns
                            ? row
                            : row * ((columns - 1) / scale_run + 1) + column / scale_run]
               : 1;
    if (!fp8_scales) return scale;
    return scale *
           blocks::Fp8E4M3::decode<blocks::OneValue>(fp8_scales + (row * columns + column) / 16, 0);
  }
};

}  // namespace overpaint

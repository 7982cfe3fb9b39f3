// Packs weights into panels of int16, straight from the type that their file has.
#pragma once

#include "backend/cpu/simd/integers.h"

namespace overpaint::cpu {
namespace {

inline Floats widen_fp16(Halves halves) {
#if defined(__AVX512F__)
  return _mm512_maskz_cvtph_ps(0xFFFF, __builtin_bit_cast(__m256i, halves));
#elif defined(__F16C__)
  return _mm256_cvtph_ps(__builtin_bit_cast(__m128i, halves));
#else
  Floats values;
  for (int64_t lane = 0; lane < kLanes; ++lane)
    values[lane] = blocks::OneValue::half(reinterpret_cast<const uint8_t*>(&halves) + 2 * lane);
  return values;
#endif
}

/// Reads `count` weights, at most a vector's, from the index `at` on.
inline Floats load_stored(const void* weights, StoredType type, int64_t at, int64_t count) {
  if (type == StoredType::Fp32) return load(static_cast<const float*>(weights) + at, count);
  const auto halves = load_part<Halves>(static_cast<const uint16_t*>(weights) + at, 2 * count);
  return type == StoredType::Bf16 ? widen(halves) : widen_fp16(halves);
}

inline void measure_columns(const Rows& rows, StoredType type, float* shares, float* squares) {
  const int64_t channels = rows.channels;
  const int64_t element_bytes = type == StoredType::Fp32 ? 4 : 2;
  for (int64_t row = 0; row < rows.count; ++row) {
    const auto weights = [&](int64_t at) {
      return load_stored(rows.input, type, row * channels + at, channels - at);
    };
    Floats total{};
    for (int64_t at = 0; at < channels; at += kLanes) total += weights(at) * weights(at);
    const float factor = 1 / norm_of(total);
    for (int64_t at = 0; at < channels; at += kLanes) {
      // A file's pages are scattered, so the processor does not prefetch the next row by itself.
      __builtin_prefetch(
          static_cast<const char*>(rows.input) + ((row + 1) * channels + at) * element_bytes, 0, 2);
      const int64_t count = channels - at;
      const Floats share = magnitude(weights(at)) * factor;
      store(shares + at, load(shares + at, count) + share, count);
      store(squares + at, load(squares + at, count) + share * share, count);
    }
  }
}

/// Packs one vector of a panel's columns.
class ColumnPacker {
 public:
  ColumnPacker(const IntegerPanel& panel, int64_t first) : panel_(panel), first_(first) {
    transpose_columns();
  }

  void pack_group(int64_t group) const {
    const Range words{group * panel_.group_words,
                      std::min(panel_.tap_words, (group + 1) * panel_.group_words)};
    const Floats scale = scale_of(words);
    store(panel_.scales + group * kPanelWidth + first_, scale);
    const Floats factor = 1 / scale;
    for (int64_t word = words.begin; word < words.end; ++word) {
      const int64_t channel = word / kLanes * 2 * kLanes + word % kLanes;
      for (int64_t tap = 0; tap < panel_.taps; ++tap) {
        Word* to = panel_.weights + (tap * panel_.tap_words + word) * kPanelWidth + first_;
        store(reinterpret_cast<float*>(to),
              quantize(balanced(channel, tap), balanced(channel + kLanes, tap), factor));
      }
    }
  }

 private:
  /// Gives each column a lane, in the scratch memory.
  void transpose_columns() const {
    const int64_t length = panel_.channels * panel_.taps;
    for (int64_t at = 0; at < length; at += kLanes) {
      Square square;
#pragma GCC unroll 16
      for (int64_t lane = 0; lane < kLanes; ++lane) {
        const void* column = panel_.columns[first_ + lane];
        square[lane] = column ? load_stored(column, panel_.type, at, length - at) : Floats{};
      }
      transpose(square);
#pragma GCC unroll 16
      for (int64_t lane = 0; lane < kLanes; ++lane)
        store(panel_.scratch + (at + lane) * kLanes, square[lane]);
    }
  }

  Floats balanced(int64_t channel, int64_t tap) const {
    if (channel >= panel_.channels) return Floats{};
    return load(panel_.scratch + (channel * panel_.taps + tap) * kLanes) *
           (1 / panel_.balance[channel]);
  }

  /// The smallest scale that keeps each value and each tap's norm within bounds.
  Floats scale_of(Range words) const {
    std::array<Floats, kMaxTaps> squares{};
    Floats largest{};
    for (int64_t channel = 2 * words.begin; channel < 2 * words.end; ++channel) {
      for (int64_t tap = 0; tap < panel_.taps; ++tap) {
        const Floats weight = balanced(channel, tap);
        squares[tap] += weight * weight;
        largest = at_least(largest, magnitude(weight));
      }
    }
    Floats scale = largest / kLargestInteger;
    for (int64_t tap = 0; tap < panel_.taps; ++tap) {
      Floats norm = squares[tap] + kLeastSquare;
      for (int64_t lane = 0; lane < kLanes; ++lane) norm[lane] = __builtin_sqrtf(norm[lane]);
      // The second term is zero, unless a weight is not finite.
      scale = at_least(scale, norm / kWeightNorm) + norm * 0;
    }
    return scale;
  }

  /// A copy, which the compiler knows that no store changes.
  IntegerPanel panel_;
  int64_t first_;
};

inline void pack_integers(const IntegerPanel& panel) {
  for (int64_t first = 0; first < kPanelWidth; first += kLanes) {
    const ColumnPacker packer(panel, first);
    for (int64_t group = 0; group * panel.group_words < panel.tap_words; ++group)
      packer.pack_group(group);
  }
}

}  // namespace
}  // namespace overpaint::cpu

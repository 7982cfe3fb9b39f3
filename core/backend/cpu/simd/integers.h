// Operands in int16, whose products run at twice the rate of fp32's.
//
// Each run of values is scaled to a fixed Euclidean norm. A sum of products is at most the product
// of the two norms, so it cannot leave int32. A word holds two channels that lie a vector apart.
#pragma once

#include "backend/cpu/simd/vector.h"

namespace overpaint::cpu {
namespace {

// These limits leave a margin for rounding. Winograd's transform shrinks the weights, so they get
// the larger share.
constexpr float kLargestInteger = 32600;
constexpr float kInputNorm = 24200;
constexpr float kWeightNorm = 88000;
/// Added to sums of squares, so that one that is zero or underflows causes no division by zero.
constexpr float kLeastSquare = 1e-30F;

inline float norm_of(Floats squares) {
  return __builtin_sqrtf(sum_of_lanes(squares) + kLeastSquare);
}

inline float input_scale(Floats squares) { return norm_of(squares) * (1 / kInputNorm); }

inline Floats magnitude(Floats x) { return as_floats(as_words(x) & 0x7FFFFFFF); }

/// Words of `low` and `high` times `factor`, rounded to int16.
inline Floats quantize(Floats low, Floats high, Floats factor) {
  // Adding this number leaves the nearest integer in a float's lowest bits.
  constexpr float kRounder = 3 << 22;
  return as_floats((as_words(low * factor + kRounder) & 0xFFFF) | as_words(high * factor + kRounder)
                                                                      << 16);
}

template <class T>
void quantize_rows(const Rows& rows, const float* balance, int64_t words) {
  for (int64_t row = 0; row < rows.count; ++row) {
    const T* input = static_cast<const T*>(rows.input) + row * rows.channels;
    float* output = static_cast<float*>(rows.output) + row * (words + 1);
    const auto balanced = [&](int64_t at) {
      return load(input + at, std::max(rows.channels - at, int64_t{0})) * load(balance + at);
    };
    Floats low_squares{};
    Floats high_squares{};
    for (int64_t at = 0; at < 2 * words; at += 2 * kLanes) {
      const Floats low = balanced(at);
      const Floats high = balanced(at + kLanes);
      low_squares += low * low;
      high_squares += high * high;
    }
    output[words] = input_scale(low_squares + high_squares);
    const Floats factor = splat(1 / output[words]);
    for (int64_t at = 0; at < words; at += kLanes) {
      store(output + at, quantize(balanced(2 * at), balanced(2 * at + kLanes), factor));
    }
  }
}

inline void measure_columns(const Rows& rows, float* shares, float* squares) {
  for (int64_t row = 0; row < rows.count; ++row) {
    const float* input = static_cast<const float*>(rows.input) + row * rows.channels;
    Floats total{};
    for (int64_t at = 0; at < rows.channels; at += kLanes) {
      const Floats x = load(input + at, rows.channels - at);
      total += x * x;
    }
    const float factor = 1 / norm_of(total);
    for (int64_t at = 0; at < rows.channels; at += kLanes) {
      const int64_t count = rows.channels - at;
      const Floats share = magnitude(load(input + at, count)) * factor;
      store(shares + at, load(shares + at, count) + share, count);
      store(squares + at, load(squares + at, count) + share * share, count);
    }
  }
}

inline float integer_scale(const float* row, const float* inverse_balance, int64_t count) {
  Floats squares{};
  Floats largest{};
  for (int64_t at = 0; at < count; at += kLanes) {
    const Floats weight = load(row + at) * load(inverse_balance + at);
    squares += weight * weight;
    largest = at_least(largest, magnitude(weight));
  }
  float scale = norm_of(squares) / kWeightNorm;
  for (int64_t lane = 0; lane < kLanes; ++lane)
    scale = std::max(scale, largest[lane] / kLargestInteger);
  return scale;
}

/// Packs one vector of a panel's columns.
class ColumnPacker {
 public:
  ColumnPacker(const IntegerPanel& panel, int64_t first) : panel_(panel), first_(first) {}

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
  Floats balanced(int64_t channel, int64_t tap) const {
    if (channel >= panel_.channels) return Floats{};
    const int64_t stride = panel_.channels * panel_.taps;
    const float* source = panel_.source + first_ * stride + channel * panel_.taps + tap;
    return [&]<int64_t... Lane>(std::integer_sequence<int64_t, Lane...>) {
      return Floats{source[Lane * stride]...} * (1 / panel_.balance[channel]);
    }(std::make_integer_sequence<int64_t, kLanes>());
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

  const IntegerPanel& panel_;
  int64_t first_;
};

inline void pack_integers(const IntegerPanel& panel) {
  for (int64_t group = 0; group * panel.group_words < panel.tap_words; ++group) {
    for (int64_t first = 0; first < kPanelWidth; first += kLanes) {
      ColumnPacker(panel, first).pack_group(group);
    }
  }
}

}  // namespace
}  // namespace overpaint::cpu

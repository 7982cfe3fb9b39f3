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

}  // namespace
}  // namespace overpaint::cpu

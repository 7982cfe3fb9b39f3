// The three transforms of Winograd's F(4x4, 3x3) (Lavin and Gray, "Fast Algorithms for
// Convolutional Neural Networks").
#pragma once

#include "backend/cpu/simd/vector.h"

namespace overpaint::cpu {
namespace {

template <size_t Count>
using Line = std::array<Floats, Count>;

/// The transforms for the interpolation points 0, near, -near, far, -far and infinity.
class Transforms {
 public:
  constexpr Transforms(float near, float far) : near_(near, far), far_(far, near) {}

  [[gnu::always_inline]] Line<kPoints> of_inputs(const Line<kPoints>& x) const {
    const Floats near_even = x[4] - far_.square * x[2];
    const Floats near_odd = x[3] - far_.square * x[1];
    const Floats far_even = x[4] - near_.square * x[2];
    const Floats far_odd = x[3] - near_.square * x[1];
    return {far_even + far_.square * (near_.square * x[0] - x[2]),
            near_even + near_.value * near_odd,
            near_even - near_.value * near_odd,
            far_even + far_.value * far_odd,
            far_even - far_.value * far_odd,
            x[5] - near_.square * x[3] - far_.square * far_odd};
  }

  /// The three factors of each point add up to 1, so that no result outgrows the taps, in its size
  /// or in its norm over the channels. `of_sums` makes up for that.
  template <class Vector>
  [[gnu::always_inline]] std::array<Vector, kPoints> of_taps(Vector a, Vector b, Vector c) const {
    const Vector near_even = shrink(a, near_.taps[0]) + shrink(c, near_.taps[2]);
    const Vector near_odd = shrink(b, near_.taps[1]);
    const Vector far_even = shrink(a, far_.taps[0]) + shrink(c, far_.taps[2]);
    const Vector far_odd = shrink(b, far_.taps[1]);
    return {a, near_even + near_odd, near_even - near_odd, far_even + far_odd, far_even - far_odd,
            c};
  }

  [[gnu::always_inline]] Line<kPatchSide> of_sums(const Line<kPoints>& m) const {
    const Floats near_sum = m[1] + m[2];
    const Floats near_difference = m[1] - m[2];
    const Floats far_sum = m[3] + m[4];
    const Floats far_difference = m[3] - m[4];
    return {zero_weight_ * m[0] + near_.sums[0] * near_sum + far_.sums[0] * far_sum,
            near_.sums[1] * near_difference + far_.sums[1] * far_difference,
            near_.sums[2] * near_sum + far_.sums[2] * far_sum,
            m[5] + near_.sums[3] * near_difference + far_.sums[3] * far_difference};
  }

 private:
  struct Point {
    constexpr Point(float own, float other) : value(own), square(own * own) {
      const float total = 1 + value + square;
      const float weight = total / (2 * square * (square - other * other));
      taps = {1 / total, value / total, square / total};
      sums = {weight, weight * value, weight * square, weight * square * value};
    }

    float value;
    float square;
    std::array<float, 3> taps{};
    std::array<float, kPatchSide> sums{};
  };

  Point near_;
  Point far_;
  float zero_weight_ = 1 / (near_.square * far_.square);
};

/// These points magnify rounding errors far less than the usual 1 and 2.
constexpr Transforms kTransforms(2.F / 3, 3.F / 2);

/// Applies `transform` down the columns of the square that `read(y, x)` gives, and then along the
/// rows, and hands the results to `write(y, x, value)`.
template <class Transform, class Read, class Write>
[[gnu::always_inline]] inline void transform_square(Transform transform, Read read, Write write) {
  constexpr int64_t kSide = std::tuple_size_v<decltype(transform({}))>;
  std::array<Line<kSide>, kPoints> columns;
#pragma GCC unroll 6
  for (int64_t x = 0; x < kPoints; ++x) {
    columns[x] =
        transform({read(0, x), read(1, x), read(2, x), read(3, x), read(4, x), read(5, x)});
  }
#pragma GCC unroll 6
  for (int64_t y = 0; y < kSide; ++y) {
    const auto row = transform(
        {columns[0][y], columns[1][y], columns[2][y], columns[3][y], columns[4][y], columns[5][y]});
#pragma GCC unroll 6
    for (int64_t x = 0; x < kSide; ++x) write(y, x, row[x]);
  }
}

}  // namespace
}  // namespace overpaint::cpu

// The three transforms of Winograd's F(4x4, 3x3), at the points 0, 1, -1, 2, -2 and infinity
// (Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks").
#pragma once

#include "backend/cpu/simd/vector.h"

namespace overpaint::cpu {
namespace {

template <size_t Count>
using Line = std::array<Floats, Count>;

[[gnu::always_inline]] inline Line<kPoints> transform_inputs(const Line<kPoints>& x) {
  const Floats even_by_4 = x[4] - 4 * x[2];
  const Floats odd_by_4 = x[3] - 4 * x[1];
  const Floats even = x[4] - x[2];
  const Floats odd = x[3] - x[1];
  return {4 * (x[0] - x[2]) + even, even_by_4 + odd_by_4, even_by_4 - odd_by_4,
          even + 2 * odd,           even - 2 * odd,       x[5] - x[3] - 4 * odd};
}

constexpr std::array<std::array<float, 3>, kPoints> kTapFactors{{{1.F / 4, 0, 0},
                                                                 {-1.F / 6, -1.F / 6, -1.F / 6},
                                                                 {-1.F / 6, 1.F / 6, -1.F / 6},
                                                                 {1.F / 24, 1.F / 12, 1.F / 6},
                                                                 {1.F / 24, -1.F / 12, 1.F / 6},
                                                                 {0, 0, 1}}};

/// The product with kTapFactors.
[[gnu::always_inline]] inline Line<kPoints> transform_taps(const Line<3>& w) {
  const Floats near = (w[0] + w[2]) * (-1.F / 6);
  const Floats far = w[0] * (1.F / 24) + w[2] * (1.F / 6);
  return {w[0] * (1.F / 4),        near - w[1] * (1.F / 6), near + w[1] * (1.F / 6),
          far + w[1] * (1.F / 12), far - w[1] * (1.F / 12), w[2]};
}

[[gnu::always_inline]] inline Line<kPatchSide> transform_sums(const Line<kPoints>& m) {
  const Floats near_sum = m[1] + m[2];
  const Floats near_difference = m[1] - m[2];
  const Floats far_sum = m[3] + m[4];
  const Floats far_difference = m[3] - m[4];
  return {m[0] + near_sum + far_sum, near_difference + 2 * far_difference, near_sum + 4 * far_sum,
          near_difference + 8 * far_difference + m[5]};
}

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

// The inner loop of convolutions, linear layers and both halves of attention.
#pragma once

#include "backend/cpu/simd/vector.h"

namespace overpaint::cpu {
namespace {

using PanelRow = std::array<Floats, kPanelVectors>;
using RowPointers = std::array<const Word*, kTileRows>;

constexpr int64_t kCacheLine = 64;

/// Prefetches the memory that is needed next, one stride for each word of a product.
struct Prefetcher {
  const char* next = nullptr;
  int64_t stride = 0;

  void advance() {
    __builtin_prefetch(next, 0, 2);
    next += stride;
  }
};

inline Floats sums_as_floats(Words sums) {
  return __builtin_convertvector(__builtin_bit_cast(Integers, sums), Floats);
}

/// Sums for kTileRows rows and the first `Vectors` vectors of a panel, which live in registers.
template <class T, int64_t Vectors = kPanelVectors>
struct Tile {
  using Sum = std::conditional_t<kIsInt16<T>, Words, Floats>;
  std::array<std::array<Sum, Vectors>, kTileRows> sums;

  template <class Visit>
  [[gnu::always_inline]] void for_each(Visit visit) {
#pragma GCC unroll 8
    for (int64_t row = 0; row < kTileRows; ++row) {
#pragma GCC unroll 8
      for (int64_t vector = 0; vector < Vectors; ++vector) visit(sums[row][vector], row, vector);
    }
  }

  [[gnu::always_inline]] void clear() {
    for_each([](Sum& sum, int64_t, int64_t) { sum = Sum{}; });
  }

  /// Adds the product of `words` words of each row with as many rows of the panel.
  [[gnu::always_inline]] void multiply(const RowPointers& rows, const Word* panel, int64_t words,
                                       std::same_as<Prefetcher> auto&... ahead) {
    for (int64_t word = 0; word < words; ++word, panel += kPanelWidth) {
      (ahead.advance(), ...);
      for_each([&](Sum& sum, int64_t row, int64_t vector) {
        Words columns;
        std::memcpy(&columns, panel + vector * kLanes, sizeof columns);
        sum = dot<T>(sum, Words{} + rows[row][word], columns);
      });
    }
  }

  /// Converts each int32 sum to fp32, scales it, and calls `take(value, row, vector)`.
  template <class RowScale, class Take>
  [[gnu::always_inline]] void rescale(RowScale row_scale, const float* column_scales, Take take) {
    for_each([&](Words& sum, int64_t row, int64_t vector) {
      take(sums_as_floats(sum) * row_scale(row) * load(column_scales + vector * kLanes), row,
           vector);
    });
  }
};

inline RowPointers strided_rows(const Word* first, int64_t stride) {
  RowPointers rows;
  for (int64_t row = 0; row < kTileRows; ++row) rows[row] = first + row * stride;
  return rows;
}

}  // namespace
}  // namespace overpaint::cpu

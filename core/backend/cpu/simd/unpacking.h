// Decodes quantised weights into the panels that the products read, a few kilobytes at a time.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "backend/cpu/simd/integers.h"
#include "backend/cpu/simd/product.h"
#include "weights/block_formats.h"

namespace overpaint::cpu {
namespace {

/// A vector whose lane `i` is `value(i)`.
template <class Value>
[[gnu::always_inline]] inline Integers by_lane(Value value) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return Integers{value(Lane)...};
  }(std::make_integer_sequence<int, kLanes>());
}

/// What the formats of weights/block_formats.h decode with.
struct VectorValues {
  static Integers bytes(const uint8_t* first) { return load_bytes<uint8_t>(first); }
  static Integers signed_bytes(const uint8_t* first) { return load_bytes<int8_t>(first); }
  static Integers bits(const uint8_t* bytes, int index) {
    return (word_at(bytes) >> by_lane([=](int lane) { return index + lane; })) & 1;
  }
  static Integers nibbles(const uint8_t* bytes, int index) {
    const Integers words =
        by_lane([=](int lane) { return word_at(bytes + int64_t{4} * (index / 8 + lane / 8)); });
    return (words >> by_lane([=](int lane) { return ((index + lane) % 8 ^ 1) * 4; })) & 15;
  }
  static Floats convert(Integers levels) { return __builtin_convertvector(levels, Floats); }
  static Floats from_bits(Integers bits) { return __builtin_bit_cast(Floats, bits); }
  static float half(const uint8_t* bytes) {
#if defined(__F16C__)
    return _cvtsh_ss(bytes[0] | bytes[1] << 8);
#else
    return blocks::OneValue::half(bytes);
#endif
  }

 private:
  static int32_t word_at(const uint8_t* bytes) {
    int32_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }
};

/// The part of a row that is decoded at a time.
using RowPart = std::array<Floats, kMaxBlockValues / kLanes>;

/// The values whose indices differ from those of vector `at` in the bit `Distance`.
template <int Distance>
[[gnu::always_inline]] inline Floats partners(const auto& vector_at, int64_t at) {
  if constexpr (Distance >= kLanes) {
    return vector_at(at ^ (Distance / kLanes));
  } else {
    const Floats x = vector_at(at);
    return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
      return __builtin_shufflevector(x, x, (Lane ^ Distance)...);
    }(std::make_integer_sequence<int, kLanes>());
  }
}

/// One level of ConvRot's rotation: of four values that lie `Stride` apart, each becomes half of
/// their sum minus the opposite one.
template <int Stride>
inline void rotate_fours(RowPart& values, int64_t count) {
  const RowPart before = values;
  const auto own = [&](int64_t at) { return before[at]; };
  const auto difference = [&](int64_t at) { return before[at] - partners<Stride>(own, at); };
  for (int64_t at = 0; at < count / kLanes; ++at)
    values[at] =
        (before[at] + partners<Stride>(own, at) + partners<2 * Stride>(difference, at)) * 0.5F;
}

template <class Format>
[[gnu::noinline]] void decode_blocks(const QuantisedRows& rows, int64_t row, int64_t first,
                                     int64_t count, Floats* __restrict values) {
  constexpr int64_t kPartBytes = kMaxBlockValues / Format::kValues * Format::kBytes;
  const uint8_t* block = rows.block_at<Format>(row, first);
  // A panel reads from more rows in turn than the processor's own prefetcher follows.
  for (int64_t line = 0; line < kPartBytes; line += kCacheLine)
    __builtin_prefetch(block + kPartBytes + line, 0, 2);
  for (; count > 0; count -= Format::kValues, block += Format::kBytes) {
#pragma GCC unroll 32
    for (int index = 0; index < Format::kValues; index += kLanes)
      *values++ = Format::template decode<VectorValues>(block, index);
  }
}

/// Decodes the values of a row from `first` on, as many as a RowPart holds or the row's stored
/// values or its side branch have left. Returns how many.
template <class T>
int64_t decode_part(const QuantisedLayer& layer, int64_t row, int64_t first, RowPart& values) {
  const int64_t columns = layer.parts->columns;
  const int64_t count = std::min<int64_t>(
      kMaxBlockValues, (first < columns ? columns : columns + layer.rank) - first);
  if (row >= layer.rows) {
    values = {};
  } else if (first >= columns) {
    const T* up = static_cast<const T*>(layer.up) + row * layer.rank + first - columns;
    for (int64_t at = 0; at < count; at += kLanes) values[at / kLanes] = load(up + at);
  } else {
    const QuantisedRows* part = layer.parts;
    for (; row >= part->rows; ++part) row -= part->rows;
    visit_format(part->format, [&]<class Format>(Format) {
      decode_blocks<Format>(*part, row, first, count, values.data());
    });
    if (part->rotation >= 4) rotate_fours<1>(values, count);
    if (part->rotation >= 16) rotate_fours<4>(values, count);
    if (part->rotation >= 64) rotate_fours<16>(values, count);
    if (part->rotation >= 256) rotate_fours<64>(values, count);
    for (int64_t at = 0; (part->scales || part->fp8_scales) && at < count; at += kLanes)
      values[at / kLanes] *= part->scale_at(row, first + at);
  }
  return count;
}

template <class T>
void decode_row(const QuantisedLayer& layer, int64_t row, float* values) {
  RowPart part;
  for (int64_t first = 0; first < layer.parts->columns + layer.rank;) {
    const int64_t count = decode_part<T>(layer, row, first, part);
    std::memcpy(values + first, part.data(), count * sizeof(float));
    first += count;
  }
}

/// Swaps the blocks beside the diagonal, then the blocks within those, and so on.
template <int Side = kLanes / 2>
[[gnu::always_inline]] inline void transpose(std::array<Words, kLanes>& square) {
  [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
#pragma GCC unroll 16
    for (int row = 0; row < kLanes; ++row) {
      if ((row & Side) != 0) continue;
      const Words upper = square[row];
      const Words lower = square[row + Side];
      square[row] = __builtin_shufflevector(upper, lower,
                                            ((Lane & Side) != 0 ? kLanes + Lane - Side : Lane)...);
      square[row + Side] = __builtin_shufflevector(
          upper, lower, ((Lane & Side) != 0 ? kLanes + Lane : Lane + Side)...);
    }
  }(std::make_integer_sequence<int, kLanes>());
  if constexpr (Side > 1) transpose<Side / 2>(square);
}

/// The row of the weight that a panel's column holds. A column of padding gives `layer.rows`.
inline int64_t row_of_column(const QuantisedLayer& layer, int64_t panel, int64_t column) {
  if (!layer.gated) return std::min(panel * kPanelWidth + column, layer.rows);
  constexpr int64_t kHalf = kPanelWidth / 2;
  const int64_t row = panel * kHalf + column % kHalf;
  return row < layer.rows / 2 ? row + column / kHalf * layer.rows / 2 : layer.rows;
}

/// Turns part of a row into the words that a product of type P reads.
template <class P>
[[gnu::always_inline]] inline void round_to_words(const RowPart& values, int64_t count,
                                                  const float* inverse_balance, float scale,
                                                  Words* words) {
  const Floats factor = splat(1 / scale);
  for (int64_t at = 0; at < count / kLanes; at += kPerWord<P>) {
    if constexpr (kIsInt16<P>) {
      const float* balance = inverse_balance + at * kLanes;
      *words++ = as_words(
          quantize(values[at] * load(balance), values[at + 1] * load(balance + kLanes), factor));
    } else if constexpr (kIsBf16<P>) {
      *words++ = narrow_both(values[at], values[at + 1]);
    } else {
      *words++ = as_words(values[at]);
    }
  }
}

/// T is the type of the side branch, and P that of the products.
template <class T, class P>
void unpack_panel(const QuantisedLayer& layer, int64_t panel, Word* weights) {
  RowPart values;
  std::array<std::array<Words, kMaxBlockValues / kLanes / kPerWord<P>>, kLanes> words;
  for (int64_t first = 0, count = 0; first < layer.parts->columns + layer.rank; first += count) {
    for (int64_t column = 0; column < kPanelWidth; column += kLanes) {
      for (int64_t lane = 0; lane < kLanes; ++lane) {
        count = decode_part<T>(layer, row_of_column(layer, panel, column + lane), first, values);
        round_to_words<P>(values, count, kIsInt16<P> ? layer.inverse_balance + first : nullptr,
                          kIsInt16<P> ? layer.scales[panel * kPanelWidth + column + lane] : 1,
                          words[lane].data());
      }
      Word* to = weights + first / kPerWord<P> * kPanelWidth + column;
      for (int64_t at = 0; at < count / kLanes / kPerWord<P>; ++at, to += kLanes * kPanelWidth) {
        std::array<Words, kLanes> square;
        for (int64_t lane = 0; lane < kLanes; ++lane) square[lane] = words[lane][at];
        transpose(square);
        for (int64_t word = 0; word < kLanes; ++word)
          std::memcpy(to + word * kPanelWidth, &square[word], sizeof(Words));
      }
    }
  }
}

}  // namespace

}  // namespace overpaint::cpu

// The small vector type that the routines are written over, and all that differs between
// instruction sets.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstring>
#include <utility>

#include "backend/cpu/simd/routines.h"

namespace overpaint::cpu {
namespace {

// A tile of kTileRows by kPanelVectors sums fills three quarters of the registers.
#if defined(__AVX512F__)
constexpr int64_t kLanes = 16;
constexpr int64_t kPanelVectors = 4;
#elif defined(__AVX2__)
constexpr int64_t kLanes = 8;
constexpr int64_t kPanelVectors = 2;
#else
constexpr int64_t kLanes = 4;
constexpr int64_t kPanelVectors = 2;
#endif
constexpr int64_t kPanelWidth = kLanes * kPanelVectors;

enum class Bf16 : uint16_t {};
enum class Int16 : int16_t {};
using Floats [[gnu::vector_size(4 * kLanes)]] = float;
using Words [[gnu::vector_size(4 * kLanes)]] = Word;
using Halves [[gnu::vector_size(2 * kLanes)]] = uint16_t;
using Integers [[gnu::vector_size(4 * kLanes)]] = int32_t;
using Shorts [[gnu::vector_size(4 * kLanes)]] = int16_t;

template <class T>
constexpr bool kIsInt16 = std::is_same_v<T, Int16>;
template <class T>
constexpr bool kIsBf16 = std::is_same_v<T, Bf16>;
template <class T>
constexpr int64_t kPerWord = sizeof(Word) / sizeof(T);

inline Floats as_floats(Words words) { return __builtin_bit_cast(Floats, words); }
inline Words as_words(Floats floats) { return __builtin_bit_cast(Words, floats); }
inline Floats splat(float value) { return value - Floats{}; }

/// Both functions keep a NaN in `x`, so that a failure stays visible.
inline Floats at_least(Floats x, Floats least) { return least > x ? least : x; }
inline Floats at_most(Floats x, Floats most) { return most < x ? most : x; }

inline Floats widen(Halves halves) {
#if defined(__AVX512F__)
  const auto words = _mm512_maskz_cvtepu16_epi32(0xFFFF, __builtin_bit_cast(__m256i, halves));
#elif defined(__AVX2__)
  const auto words = _mm256_cvtepu16_epi32(__builtin_bit_cast(__m128i, halves));
#else
  const auto words = __builtin_convertvector(halves, Words);
#endif
  return as_floats(__builtin_bit_cast(Words, words) << 16);
}

/// Rounds to the nearest bf16, halves to even.
inline Halves narrow(Floats x) {
#if defined(__AVX512BF16__)
  return __builtin_bit_cast(Halves, _mm512_cvtneps_pbh(x));
#else
  const Words bits = as_words(x);
  const Words rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  const auto is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
  return __builtin_convertvector(is_nan ? Words{} + 0x7FC0 : rounded, Halves);
#endif
}

/// Rounds two vectors to bf16, and puts neighbouring lanes into one word.
inline Words narrow_both(Floats first, Floats second) {
#if defined(__AVX512BF16__)
  return __builtin_bit_cast(Words, _mm512_cvtne2ps_pbh(second, first));
#else
  return __builtin_bit_cast(Words, std::array{narrow(first), narrow(second)});
#endif
}

/// Reads a vector's worth of bytes, each into a lane.
template <class Byte>
inline Integers load_bytes(const uint8_t* source) {
#if defined(__AVX512F__)
  const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(source));
  return __builtin_bit_cast(Integers, std::is_signed_v<Byte>
                                          ? _mm512_maskz_cvtepi8_epi32(0xFFFF, bytes)
                                          : _mm512_maskz_cvtepu8_epi32(0xFFFF, bytes));
#elif defined(__AVX2__)
  const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(source));
  return __builtin_bit_cast(
      Integers, std::is_signed_v<Byte> ? _mm256_cvtepi8_epi32(bytes) : _mm256_cvtepu8_epi32(bytes));
#else
  const auto* bytes = reinterpret_cast<const Byte*>(source);
  return Integers{bytes[0], bytes[1], bytes[2], bytes[3]};
#endif
}

/// Rounds two vectors to bf16, and puts each lane's pair into one word.
inline Words interleave(Floats low, Floats high) {
  return (as_words(low) + 0x8000) >> 16 | ((as_words(high) + 0x8000) & 0xFFFF0000);
}

/// `sum` plus, in each lane, the products of the two int16 in a word of `a` and of `b`.
template <std::same_as<Int16> T>
inline Words dot(Words sum, Words a, Words b) {
#if defined(__AVX512F__)
  const auto cast = [](Words words) { return __builtin_bit_cast(__m512i, words); };
#if defined(__AVX512VNNI__)
  return __builtin_bit_cast(Words, _mm512_dpwssd_epi32(cast(sum), cast(a), cast(b)));
#else
  return sum + __builtin_bit_cast(Words, _mm512_madd_epi16(cast(a), cast(b)));
#endif
#elif defined(__AVX2__)
  const auto cast = [](Words words) { return __builtin_bit_cast(__m256i, words); };
  // Left to itself, GCC makes all of a tile's products first, and runs out of registers.
  asm("vpaddd %1, %0, %0" : "+x"(sum) : "x"(_mm256_madd_epi16(cast(a), cast(b))));
  return sum;
#else
  const auto cast = [](Words words) { return __builtin_bit_cast(__m128i, words); };
  return sum + __builtin_bit_cast(Words, _mm_madd_epi16(cast(a), cast(b)));
#endif
}

/// Multiplies `x` by a factor between 0 and 1.
inline Floats shrink(Floats x, float factor) { return x * factor; }
inline Shorts shrink(Shorts x, float factor) {
  const auto fraction = static_cast<int16_t>(factor * 32768 + 0.499F);
#if defined(__AVX512F__)
  return __builtin_bit_cast(
      Shorts, _mm512_mulhrs_epi16(__builtin_bit_cast(__m512i, x), _mm512_set1_epi16(fraction)));
#elif defined(__AVX2__)
  return __builtin_bit_cast(
      Shorts, _mm256_mulhrs_epi16(__builtin_bit_cast(__m256i, x), _mm256_set1_epi16(fraction)));
#else
  for (int64_t at = 0; at < 2 * kLanes; ++at) {
    x[at] = static_cast<int16_t>((x[at] * fraction + 0x4000) >> 15);
  }
  return x;
#endif
}

/// `sum` plus, in each lane, the products of the elements of T in a word of `a` and of `b`.
template <class T>
inline Floats dot(Floats sum, Words a, Words b) {
  if constexpr (!kIsBf16<T>) {
    return sum + as_floats(a) * as_floats(b);
  } else {
#if defined(__AVX512BF16__)
    return _mm512_dpbf16_ps(sum, __builtin_bit_cast(__m512bh, a), __builtin_bit_cast(__m512bh, b));
#else
    return sum + as_floats(a << 16) * as_floats(b << 16) +
           as_floats(a & 0xFFFF0000) * as_floats(b & 0xFFFF0000);
#endif
  }
}

/// Reads the first `bytes` of a vector, or all of it if it has fewer. The rest is zero.
template <class Vector>
inline Vector load_part(const void* source, size_t bytes) {
  Vector whole;
  if (bytes >= sizeof whole) [[likely]] {
    std::memcpy(&whole, source, sizeof whole);
    return whole;
  }
#if defined(__AVX512F__)
  const __m512i part = _mm512_maskz_loadu_epi8((uint64_t{1} << bytes) - 1, source);
#else
  Vector part{};
  std::memcpy(&part, source, bytes);
#endif
  std::memcpy(&whole, &part, sizeof whole);
  return whole;
}

template <class Vector>
inline void store_part(void* destination, Vector whole, size_t bytes) {
  if (bytes >= sizeof whole) [[likely]] {
    std::memcpy(destination, &whole, sizeof whole);
    return;
  }
#if defined(__AVX512F__)
  __m512i part{};
  std::memcpy(&part, &whole, sizeof whole);
  _mm512_mask_storeu_epi8(destination, (uint64_t{1} << bytes) - 1, part);
#else
  const Vector part = whole;
  std::memcpy(destination, &part, bytes);
#endif
}

/// Reads `count` elements, at most a vector's; the other lanes are zero.
template <class T>
inline Floats load(const T* source, int64_t count = kLanes) {
  if constexpr (kIsBf16<T>) {
    return widen(load_part<Halves>(source, count * sizeof(T)));
  } else {
    return load_part<Floats>(source, count * sizeof(T));
  }
}

template <class T>
inline void store(T* destination, Floats x, int64_t count = kLanes) {
  if constexpr (kIsBf16<T>) {
    store_part(destination, narrow(x), count * sizeof(T));
  } else {
    store_part(destination, x, count * sizeof(T));
  }
}

/// Takes lanes from `a` and `b` in turn, starting at lane `First` of each.
template <int64_t First>
inline Floats zip(Floats a, Floats b) {
  return [&]<int64_t... Lane>(std::integer_sequence<int64_t, Lane...>) {
    return __builtin_shufflevector(a, b, (First + Lane / 2 + Lane % 2 * kLanes)...);
  }(std::make_integer_sequence<int64_t, kLanes>());
}

using Square = std::array<Floats, kLanes>;

[[gnu::always_inline]] inline void transpose(Square& rows) {
#pragma GCC unroll 4
  for (int64_t round = 1; round < kLanes; round *= 2) {
    const Square before = rows;
#pragma GCC unroll 8
    for (int64_t row = 0; row < kLanes / 2; ++row) {
      rows[2 * row] = zip<0>(before[row], before[row + kLanes / 2]);
      rows[2 * row + 1] = zip<kLanes / 2>(before[row], before[row + kLanes / 2]);
    }
  }
}

inline float sum_of_lanes(Floats x) {
  float sum = 0;
  for (int64_t lane = 0; lane < kLanes; ++lane) sum += x[lane];
  return sum;
}

}  // namespace
}  // namespace overpaint::cpu

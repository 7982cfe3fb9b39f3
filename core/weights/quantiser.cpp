#include "weights/quantiser.h"

#include <ATen/Parallel.h>
#include <c10/util/Half.h>

#include <algorithm>
#include <limits>

#include "base/errors.h"
#include "weights/quantised.h"

namespace overpaint {
namespace {

using Values = std::span<const float>;

/// A group's values are about `scale` times their levels, plus `offset`.
struct Fit {
  float scale = 0;
  float offset = 0;
};

struct Levels {
  int lowest;
  int highest;

  float nearest(float x) const {
    // Adding this number rounds to an integer, in a form that the compiler vectorises.
    constexpr float kRounder = 3 << 22;
    const float bounded =
        std::min(std::max(x, static_cast<float>(lowest)), static_cast<float>(highest));
    return bounded + kRounder - kRounder;
  }

  int of(float value, Fit fit) const {
    return fit.scale == 0 ? 0 : static_cast<int>(nearest((value - fit.offset) / fit.scale));
  }
};

enum class Offset : uint8_t { None, Any, NotPositive };

/// Rounds the values with a trial fit. Returns the least-squares fit to those levels, and its
/// error.
std::pair<Fit, double> refit(Values values, Levels levels, Fit trial, Offset offset) {
  float sum = 0, squares = 0, level_sum = 0, level_squares = 0, products = 0;
  const float factor = 1 / trial.scale;
#pragma omp simd reduction(+ : sum, squares, level_sum, level_squares, products)
  for (size_t index = 0; index < values.size(); ++index) {  // NOLINT(modernize-loop-convert)
    // Counting from the trial's offset keeps these sums small, and so exact enough.
    const float value = values[index] - trial.offset;
    const float level = levels.nearest(value * factor);
    sum += value;
    squares += value * value;
    level_sum += level;
    level_squares += level * level;
    products += level * value;
  }
  const auto count = static_cast<double>(values.size());
  const double determinant = count * level_squares - double{level_sum} * level_sum;
  double shift = 0;
  if (offset != Offset::None && determinant > 0)
    shift = (double{level_squares} * sum - double{level_sum} * products) / determinant;
  if (offset == Offset::NotPositive) shift = std::min<double>(shift, -trial.offset);
  const double scale = (products - shift * level_sum) / level_squares;
  const double error =
      squares - 2 * shift * sum + count * shift * shift - scale * scale * level_squares;
  return {{static_cast<float>(scale), static_cast<float>(trial.offset + shift)}, error};
}

/// Tries scales around the one at which the values just span the levels.
Fit best_fit(Values values, Levels levels, Offset offset) {
  constexpr float kNegligible = 1e-15F;
  const auto [least, most] = std::ranges::minmax(values);
  const float start = offset == Offset::None  ? 0
                      : offset == Offset::Any ? least
                                              : std::min(least, 0.F);
  // Without an offset, the largest value goes to the negative end, which has one level more.
  const float range = offset != Offset::None ? most - start : most > -least ? -most : -least;
  const auto steps = static_cast<float>(offset == Offset::None ? -levels.lowest : levels.highest);
  if (std::abs(range) < kNegligible) return {0, start};
  std::pair best{Fit(), std::numeric_limits<double>::infinity()};
  for (const float extra : {0.F, -1.F, -0.7F, -0.35F, 0.25F, 0.5F, 0.8F}) {
    const auto tried = refit(values, levels, {range / (steps + extra), start}, offset);
    if (tried.second < best.second) best = tried;
  }
  return best.first;
}

/// Stores a number in fp16, and returns what was stored.
float put_half(uint8_t* bytes, float value) {
  constexpr float kLargest = 65504;
  const c10::Half half(std::clamp(value, -kLargest, kLargest));
  std::memcpy(bytes, &half, sizeof half);
  return half;
}

/// The inverse of blocks::field, into zeroed bytes. It takes the value's lowest bits.
template <int Bits, int Run>
void put_field(uint8_t* bytes, int index, int value) {
  constexpr int kPerByte = 8 / Bits;
  bytes[index / (Run * kPerByte) * Run + index % Run] |= (value & ((1 << Bits) - 1))
                                                         << (index / Run % kPerByte * Bits);
}

/// A K block: each group has an integer scale and minimum, and the block has a scale for each kind.
template <int GroupValues>
struct KBlock {
  static constexpr int kGroups = kMaxBlockValues / GroupValues;

  /// Stores the block's scale, and for levels from 0 the minima's scale after it.
  KBlock(Values values, Levels range, Levels scale_range, uint8_t* block_scales) {
    const bool has_minima = range.lowest == 0;
    std::array<Fit, kGroups> fits;
    float largest = 0;
    float deepest = 0;
    for (int group = 0; group < kGroups; ++group) {
      fits[group] = best_fit(values.subspan(int64_t{group} * GroupValues, GroupValues), range,
                             has_minima ? Offset::NotPositive : Offset::None);
      if (std::abs(fits[group].scale) > std::abs(largest)) largest = fits[group].scale;
      deepest = std::max(deepest, -fits[group].offset);
    }
    const auto end = static_cast<float>(has_minima ? scale_range.highest : scale_range.lowest);
    const float scale_unit = put_half(block_scales, largest / end);
    const float minimum_unit = has_minima ? put_half(block_scales + 2, deepest / end) : 0;
    for (int group = 0; group < kGroups; ++group) {
      scales[group] = scale_range.of(fits[group].scale, {scale_unit});
      minima[group] = scale_range.of(-fits[group].offset, {minimum_unit});
      const Fit stored{scale_unit * static_cast<float>(scales[group]),
                       -minimum_unit * static_cast<float>(minima[group])};
      for (int index = group * GroupValues; index < (group + 1) * GroupValues; ++index)
        levels[index] = range.of(values[index], stored) - range.lowest;
    }
  }

  std::array<int, kGroups> scales{};
  std::array<int, kGroups> minima{};
  /// Counted from the lowest.
  std::array<int, kMaxBlockValues> levels{};
};

// block_formats.h describes each format's bytes.

void encode(blocks::Q80 /*format*/, Values values, uint8_t* block) {
  // ggml's kernels do not take -128.
  constexpr Levels kLevels{-127, 127};
  const Fit fit{put_half(block, best_fit(values, kLevels, Offset::None).scale)};
  for (int index = 0; index < 32; ++index)
    block[2 + index] = static_cast<uint8_t>(kLevels.of(values[index], fit));
}

template <int Bits, bool HasMinimum>
void encode(blocks::Q4OrQ5<Bits, HasMinimum> /*format*/, Values values, uint8_t* block) {
  constexpr int kLowest = HasMinimum ? 0 : -(1 << (Bits - 1));
  constexpr Levels kLevels{kLowest, kLowest + (1 << Bits) - 1};
  const Fit best = best_fit(values, kLevels, HasMinimum ? Offset::Any : Offset::None);
  const Fit fit{put_half(block, best.scale), HasMinimum ? put_half(block + 2, best.offset) : 0};
  uint8_t* fifth_bits = block + (HasMinimum ? 4 : 2);
  for (int index = 0; index < 32; ++index) {
    const int level = kLevels.of(values[index], fit) - kLowest;
    put_field<4, 16>(fifth_bits + (Bits == 5 ? 4 : 0), index, level);
    if (Bits == 5) put_field<1, 1>(fifth_bits, index, level >> 4);
  }
}

void encode(blocks::Q2K /*format*/, Values values, uint8_t* block) {
  const KBlock<16> rounded(values, {0, 3}, {0, 15}, block + 80);
  for (int group = 0; group < 16; ++group)
    block[group] = rounded.scales[group] | rounded.minima[group] << 4;
  for (int index = 0; const int level : rounded.levels)
    put_field<2, 32>(block + 16, index++, level);
}

void encode(blocks::Q3K /*format*/, Values values, uint8_t* block) {
  const KBlock<16> rounded(values, {-4, 3}, {-32, 31}, block + 108);
  for (int group = 0; const int scale : rounded.scales) {
    put_field<4, 8>(block + 96, group, scale + 32);
    put_field<2, 4>(block + 104, group++, (scale + 32) >> 4);
  }
  for (int index = 0; const int level : rounded.levels) {
    put_field<2, 32>(block + 32, index, level);
    put_field<1, 32>(block, index++, level >> 2);
  }
}

template <int Bits>
void encode(blocks::Q4OrQ5K<Bits> /*format*/, Values values, uint8_t* block) {
  const KBlock<32> rounded(values, {0, (1 << Bits) - 1}, {0, 63}, block);
  for (int half = 0; const auto& own : {rounded.scales, rounded.minima}) {
    for (int group = 0; group < 4; ++group) {
      block[4 + 4 * half + group] = own[group] | (own[4 + group] >> 4) << 6;
      block[12 + group] |= (own[4 + group] & 15) << (4 * half);
    }
    ++half;
  }
  for (int index = 0; index < kMaxBlockValues; ++index) {
    put_field<4, 32>(block + (Bits == 5 ? 48 : 16), index, rounded.levels[index]);
    if (Bits == 5) put_field<1, 32>(block + 16, index, rounded.levels[index] >> 4);
  }
}

void encode(blocks::Q6K /*format*/, Values values, uint8_t* block) {
  const KBlock<16> rounded(values, {-32, 31}, {-128, 127}, block + 208);
  for (int group = 0; group < 16; ++group)
    block[192 + group] = static_cast<uint8_t>(rounded.scales[group]);
  for (int index = 0; const int level : rounded.levels) {
    put_field<4, 64>(block, index, level);
    put_field<2, 32>(block + 128, index++, level >> 4);
  }
}

}  // namespace

std::string quantise(std::span<const float> values, BlockFormat format) {
  constexpr int64_t kBlocksPerTask = 64;
  std::string bytes(block_bytes(format, std::ssize(values)), '\0');
  auto* blocks = reinterpret_cast<uint8_t*>(bytes.data());
  visit_format(format, [&]<class Format>(Format own) {
    if constexpr (requires { encode(own, values, blocks); }) {
      at::parallel_for(0, std::ssize(values) / Format::kValues, kBlocksPerTask,
                       [&](int64_t first, int64_t end) {
                         for (int64_t block = first; block < end; ++block)
                           encode(own, values.subspan(block * Format::kValues, Format::kValues),
                                  blocks + block * Format::kBytes);
                       });
    } else {
      throw Error("Overpaint does not write the format ", name_of(format), ".");
    }
  });
  return bytes;
}

}  // namespace overpaint

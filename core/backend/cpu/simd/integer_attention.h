// Attention on fp32 tensors, with both products in int16. As in integers.h, each operand is scaled
// to a norm that keeps the sums within int32.
#pragma once

#include "backend/cpu/simd/attention.h"
#include "backend/cpu/simd/integers.h"

namespace overpaint::cpu {
namespace {

/// A block's largest softmax weight becomes 2 to this power. Each block has its own scale, so the
/// many small weights of a long sequence are not rounded to zero.
constexpr float kSoftmaxBits = 14;
constexpr float kLargestSoftmaxWeight = 16384;

/// One block of keys in int16. It fits the memory that AttentionHead sets aside for fp32.
struct IntegerKeys {
  IntegerKeys(const AttentionHead& head, int64_t first_key)
      : key_words((head.width + 1) / 2),
        value_words(head.key_block / 2),
        keys(head.packed + first_key / head.key_block * head.block_words),
        values(keys + head.key_block * key_words),
        key_scales(reinterpret_cast<float*>(values + head.padded_width * value_words)),
        value_scales(key_scales + head.key_block) {}

  int64_t key_words;
  int64_t value_words;
  /// [key][word], and [channel][word].
  Word* keys;
  Word* values;
  /// One for each key, and one for each channel.
  float* key_scales;
  float* value_scales;
};

inline Floats norms_of(Floats squares) {
  for (int64_t lane = 0; lane < kLanes; ++lane)
    squares[lane] = __builtin_sqrtf(squares[lane] + kLeastSquare);
  return squares;
}

/// Returns the key's scale.
inline float quantize_key(const float* key, int64_t width, Word* words) {
  Floats squares{};
  for (int64_t at = 0; at < width; at += kLanes) {
    const Floats x = load(key + at, width - at);
    squares += x * x;
  }
  const float scale = norm_of(squares) / kLargestInteger;
  for (int64_t at = 0; at < width; at += kLanes) {
    const Floats rounded = quantize(load(key + at, width - at), Floats{}, splat(1 / scale));
    store_part(words + at / 2, __builtin_convertvector(as_words(rounded), Halves),
               (width - at) * sizeof(Int16));
  }
  return scale;
}

inline void quantize_values(const AttentionHead& head, const float* values, int64_t count,
                            const IntegerKeys& block) {
  const float weight_norm =
      kLargestSoftmaxWeight * __builtin_sqrtf(static_cast<float>(head.key_block));
  const float value_norm = std::min(kLargestInteger, kInputNorm * kWeightNorm / weight_norm);
  for (int64_t at = 0; at < head.width; at += kLanes) {
    const int64_t channels = std::min(kLanes, head.width - at);
    const auto value = [&](int64_t key) {
      return key < count ? load(values + key * head.key_stride + at, channels) : Floats{};
    };
    Floats squares{};
    for (int64_t key = 0; key < count; ++key) squares += value(key) * value(key);
    const Floats scales = norms_of(squares) / value_norm;
    store(block.value_scales + at, scales, channels);
    for (int64_t key = 0; key < count; key += 2) {
      const Words pairs = as_words(quantize(value(key), value(key + 1), 1 / scales));
      for (int64_t lane = 0; lane < channels; ++lane)
        block.values[(at + lane) * block.value_words + key / 2] = pairs[lane];
    }
  }
}

inline void pack_integer_keys(const AttentionHead& head) {
  for (int64_t first = 0; first < head.key_count; first += head.key_block) {
    const IntegerKeys block(head, first);
    const int64_t count = std::min(head.key_block, head.key_count - first);
    const float* keys = static_cast<const float*>(head.keys) + first * head.key_stride;
    for (int64_t key = 0; key < count; ++key)
      block.key_scales[key] = quantize_key(keys + key * head.key_stride, head.width,
                                           block.keys + key * block.key_words);
    quantize_values(head, static_cast<const float*>(head.values) + first * head.key_stride, count,
                    block);
  }
}

class IntegerQueryBlock : public QueryBlock<float, VectorProducts<float>> {
 public:
  IntegerQueryBlock(const AttentionHead& head, int64_t first, Word* scratch)
      : QueryBlock(head, first, scratch) {
    for (int64_t at = 0; at < kPanelVectors; ++at) quantize_queries(at);
  }

  void add_integer_keys() {
    for (int64_t first_key = 0; first_key < seen_by_any_; first_key += head_.key_block) {
      const IntegerKeys block(head_, first_key);
      const int64_t keys = (std::min(head_.key_block, seen_by_any_ - first_key) + 1) / 2 * 2;
      score(block, keys);
      mask_unseen_keys(first_key, keys);
      mix(block, keys, quantize_softmax(keys));
    }
  }

 private:
  /// What the earlier blocks' sums, and this block's, are multiplied by.
  struct Factors {
    PanelRow earlier;
    PanelRow own;
  };

  /// Works in place, on one vector of the transposed queries.
  void quantize_queries(int64_t vector) {
    float* queries = reinterpret_cast<float*>(queries_) + vector * kLanes;
    const auto channel = [&](int64_t at) {
      return at < head_.width ? load(queries + at * kPanelWidth) : Floats{};
    };
    Floats squares{};
    for (int64_t at = 0; at < head_.width; ++at) squares += channel(at) * channel(at);
    const Floats scales = norms_of(squares) / kLargestInteger;
    for (int64_t at = 0; at < head_.width; at += 2)
      store(queries + at / 2 * kPanelWidth, quantize(channel(at), channel(at + 1), 1 / scales));
    exponent_scales_[vector] = scales * (kLog2E / __builtin_sqrtf(static_cast<float>(head_.width)));
  }

  [[gnu::noinline]] void score(const IntegerKeys& block, int64_t keys) {
    for (int64_t key = 0; key < keys; key += kTileRows) {
      Tile<Int16> tile;
      tile.clear();
      tile.multiply(strided_rows(block.keys + key * block.key_words, block.key_words), queries_,
                    block.key_words);
      tile.for_each([&](Words& sum, int64_t row, int64_t at) {
        scores_[key + row][at] = sums_as_floats(sum) * block.key_scales[key + row];
      });
    }
  }

  /// Turns the scores into pairs of softmax weights in int16, in place.
  [[gnu::noinline]] Factors quantize_softmax(int64_t keys) {
    PanelRow highest = scores_[0];
    for (int64_t key = 1; key < keys; ++key) {
      for (int64_t at = 0; at < kPanelVectors; ++at)
        highest[at] = at_least(highest[at], scores_[key][at]);
    }
    const PanelRow scales = exponent_scales_;
    PanelRow totals{};
    for (int64_t key = 0; key < keys; key += 2) {
#pragma GCC unroll 4
      for (int64_t at = 0; at < kPanelVectors; ++at) {
        const auto weight = [&](int64_t of) {
          return exp2<Int16>((scores_[of][at] - highest[at]) * scales[at] + kSoftmaxBits);
        };
        const Floats low = weight(key);
        const Floats high = weight(key + 1);
        totals[at] += low + high;
        scores_[key / 2][at] = quantize(low, high, splat(1));
      }
    }
    Factors factors;
    for (int64_t at = 0; at < kPanelVectors; ++at) {
      const Floats overall = at_least(highest_[at], highest[at]);
      factors.earlier[at] = exp2<float>((highest_[at] - overall) * scales[at]);
      factors.own[at] = exp2<float>((highest[at] - overall) * scales[at]);
      totals_[at] = totals_[at] * factors.earlier[at] + totals[at] * factors.own[at];
      highest_[at] = overall;
    }
    return factors;
  }

  [[gnu::noinline]] void mix(const IntegerKeys& block, int64_t keys, const Factors& factors) {
    for (int64_t first = 0; first < head_.width; first += kTileRows) {
      Tile<Int16> tile;
      tile.clear();
      tile.multiply(strided_rows(block.values + first * block.value_words, block.value_words),
                    reinterpret_cast<const Word*>(scores_.data()), keys / 2);
      tile.for_each([&](Words& sum, int64_t row, int64_t at) {
        Floats& mixed = mixed_[first + row][at];
        mixed = mixed * factors.earlier[at] +
                sums_as_floats(sum) * block.value_scales[first + row] * factors.own[at];
      });
    }
  }

  /// What turns each query's scores into powers of 2.
  PanelRow exponent_scales_;
};

inline void attend_in_integers(const AttentionHead& head, int64_t first_query, Word* scratch) {
  IntegerQueryBlock block(head, first_query, scratch);
  block.add_integer_keys();
  block.finish();
}

}  // namespace
}  // namespace overpaint::cpu

// Attention with a running softmax (Dao et al., "FlashAttention"). Each SIMD lane holds one query,
// so no maximum or sum crosses lanes, and the scores come out as a panel for the next product.
#pragma once

#include "backend/cpu/simd/functions.h"
#include "backend/cpu/simd/product.h"

namespace overpaint::cpu {
namespace {

constexpr float kMasked = -1e30F;

template <class T>
void pack_keys(const AttentionHead& head) {
  for (int64_t key = 0; key < head.key_count; ++key) {
    Word* block = head.packed + key / head.key_block * head.block_words;
    std::memcpy(block + key % head.key_block * head.key_words,
                static_cast<const T*>(head.keys) + key * head.stride, head.width * sizeof(T));
    const T* value = static_cast<const T*>(head.values) + key * head.stride;
    T* column =
        reinterpret_cast<T*>(block + head.key_block * head.key_words) + key % head.key_block;
    for (int64_t at = 0; at < head.width; ++at) column[at * head.key_block] = value[at];
  }
}

template <class T>
class QueryBlock {
 public:
  QueryBlock(const AttentionHead& head, int64_t first, Word* scratch)
      : head_(head),
        first_(first),
        count_(std::min(kPanelWidth, head.query_count - first)),
        queries_(scratch),
        mixed_(reinterpret_cast<PanelRow*>(scratch + head.key_words * kPanelWidth)) {
    std::memset(scratch, 0, (head.key_words + head.padded_width) * kPanelWidth * sizeof(Word));
    for (int64_t query = 0; query < count_; ++query) {
      const T* source = static_cast<const T*>(head.queries) + (first + query) * head.stride;
      T* column = reinterpret_cast<T*>(queries_ + query);
      for (int64_t at = 0; at < head.width; ++at) {
        column[at / kPerWord<T> * kPanelWidth * kPerWord<T> + at % kPerWord<T>] = source[at];
      }
    }
    highest_.fill(splat(kMasked));
  }

  void add_key_block(int64_t first_key) {
    const Word* block = head_.packed + first_key / head_.key_block * head_.block_words;
    const int64_t keys = std::min(head_.key_block, head_.key_count - first_key);
    const int64_t even_keys = (keys + 1) / 2 * 2;
    score(block, keys);
    if (keys < even_keys) scores_[keys].fill(splat(kMasked));
    if (head_.causal) mask_later_keys(first_key, keys);
    mix(block + head_.key_block * head_.key_words, even_keys, exponentiate(even_keys));
  }

  void finish() {
    for (int64_t at = 0; at < head_.width; ++at) {
      std::array<T, kPanelWidth> row;
      for (int64_t vector = 0; vector < kPanelVectors; ++vector) {
        store(&row[vector * kLanes], mixed_[at][vector] / totals_[vector]);
      }
      T* output = static_cast<T*>(head_.output) + first_ * head_.stride + at;
      for (int64_t query = 0; query < count_; ++query) output[query * head_.stride] = row[query];
    }
  }

 private:
  [[gnu::noinline]] void score(const Word* packed_keys, int64_t keys) {
    for (int64_t key = 0; key < keys; key += kTileRows) {
      Tile<T> tile;
      tile.clear();
      tile.multiply(strided_rows(packed_keys + key * head_.key_words, head_.key_words), queries_,
                    head_.key_words);
      tile.for_each([&](Floats& sum, int64_t row, int64_t at) { scores_[key + row][at] = sum; });
    }
  }

  void mask_later_keys(int64_t first_key, int64_t keys) {
    for (int64_t key = 0; key < keys; ++key) {
      for (int64_t query = 0; query < std::min(kPanelWidth, first_key + key - first_); ++query) {
        scores_[key][query / kLanes][query % kLanes] = kMasked;
      }
    }
  }

  /// Turns the scores into softmax weights, in place. Returns the factor for the earlier blocks.
  [[gnu::noinline]] PanelRow exponentiate(int64_t keys) {
    const float scale = kLog2E / __builtin_sqrtf(static_cast<float>(head_.width));
    PanelRow highest = highest_;
    for (int64_t key = 0; key < keys; ++key) {
      for (int64_t at = 0; at < kPanelVectors; ++at) {
        highest[at] = at_least(highest[at], scores_[key][at]);
      }
    }
    PanelRow totals{};
    for (int64_t key = 0; key < keys; key += kPerWord<T>) {
      for (int64_t at = 0; at < kPanelVectors; ++at) {
        const Floats weight = exp2<T>((scores_[key][at] - highest[at]) * scale);
        if constexpr (kIsBf16<T>) {
          const Floats next = exp2<T>((scores_[key + 1][at] - highest[at]) * scale);
          totals[at] += weight + next;
          scores_[key / 2][at] = as_floats(interleave(weight, next));
        } else {
          totals[at] += weight;
          scores_[key][at] = weight;
        }
      }
    }
    PanelRow decay;
    for (int64_t at = 0; at < kPanelVectors; ++at) {
      decay[at] = exp2<float>((highest_[at] - highest[at]) * scale);
      totals_[at] = totals_[at] * decay[at] + totals[at];
    }
    highest_ = highest;
    return decay;
  }

  [[gnu::noinline]] void mix(const Word* values, int64_t keys, const PanelRow& decay) {
    const int64_t row_words = head_.key_block / kPerWord<T>;
    for (int64_t first = 0; first < head_.width; first += kTileRows) {
      PanelRow* mixed = mixed_ + first;
      Tile<T> tile;
      tile.for_each(
          [&](Floats& sum, int64_t row, int64_t at) { sum = mixed[row][at] * decay[at]; });
      tile.multiply(strided_rows(values + first * row_words, row_words),
                    reinterpret_cast<const Word*>(scores_.data()), keys / kPerWord<T>);
      tile.for_each([&](Floats& sum, int64_t row, int64_t at) { mixed[row][at] = sum; });
    }
  }

  const AttentionHead& head_;
  int64_t first_;
  int64_t count_;
  Word* queries_;
  PanelRow* mixed_;
  PanelRow highest_;
  PanelRow totals_{};
  std::array<PanelRow, kMaxKeyBlock> scores_;
};

template <class T>
void attend(const AttentionHead& head, int64_t first_query, Word* scratch) {
  QueryBlock<T> block(head, first_query, scratch);
  for (int64_t key = 0; key < head.key_count; key += head.key_block) block.add_key_block(key);
  block.finish();
}

}  // namespace
}  // namespace overpaint::cpu

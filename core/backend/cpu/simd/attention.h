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
                static_cast<const T*>(head.keys) + key * head.key_stride, head.width * sizeof(T));
    const T* value = static_cast<const T*>(head.values) + key * head.key_stride;
    T* column =
        reinterpret_cast<T*>(block + head.key_block * head.key_words) + key % head.key_block;
    for (int64_t at = 0; at < head.width; ++at) column[at * head.key_block] = value[at];
  }
}

/// Attention's two products, on vectors. simd/amx.cpp has them on the matrix unit.
template <class T>
struct VectorProducts {
  /// `mix` takes a multiple of this many keys.
  static constexpr int64_t kKeyStep = 2;

  [[gnu::noinline]] static void score(const AttentionHead& head, const Word* packed_keys,
                                      int64_t keys, const Word* queries, PanelRow* scores) {
    for (int64_t key = 0; key < keys; key += kTileRows) {
      Tile<T> tile;
      tile.clear();
      tile.multiply(strided_rows(packed_keys + key * head.key_words, head.key_words), queries,
                    head.key_words);
      tile.for_each([&](Floats& sum, int64_t row, int64_t at) { scores[key + row][at] = sum; });
    }
  }

  /// Multiplies `mixed` by `decay`, and adds the values times their weights.
  [[gnu::noinline]] static void mix(const AttentionHead& head, const Word* values, int64_t keys,
                                    const Word* weights, const PanelRow& decay, PanelRow* mixed) {
    const int64_t row_words = head.key_block / kPerWord<T>;
    for (int64_t first = 0; first < head.width; first += kTileRows, mixed += kTileRows) {
      Tile<T> tile;
      tile.for_each(
          [&](Floats& sum, int64_t row, int64_t at) { sum = mixed[row][at] * decay[at]; });
      tile.multiply(strided_rows(values + first * row_words, row_words), weights,
                    keys / kPerWord<T>);
      tile.for_each([&](Floats& sum, int64_t row, int64_t at) { mixed[row][at] = sum; });
    }
  }
};

template <class T, class Products>
class QueryBlock {
 public:
  QueryBlock(const AttentionHead& head, int64_t first, Word* scratch)
      : head_(head),
        first_(first),
        count_(std::min(kPanelWidth, head.query_count - first)),
        queries_(scratch),
        mixed_(reinterpret_cast<PanelRow*>(scratch + head.key_words * kPanelWidth)) {
    std::memset(scratch, 0, (head.key_words + head.padded_width) * kPanelWidth * sizeof(Word));
    for (int64_t query = 0; query < count_; query += kLanes) transpose_queries(query);
    highest_.fill(splat(kMasked));
    for (int64_t lane = 0; lane < kPanelWidth; ++lane) {
      const int64_t visible = keys_seen_by(first + std::min(lane, count_ - 1));
      visible_[lane / kLanes][lane % kLanes] = static_cast<float>(visible);
      seen_by_all_ = std::min(seen_by_all_, visible);
      seen_by_any_ = std::max(seen_by_any_, visible);
    }
  }

  void add_keys() {
    const Word* block = head_.packed;
    for (int64_t first_key = 0; first_key < seen_by_any_;
         first_key += head_.key_block, block += head_.block_words) {
      constexpr int64_t kStep = Products::kKeyStep;
      const int64_t keys =
          (std::min(head_.key_block, seen_by_any_ - first_key) + kStep - 1) / kStep * kStep;
      Products::score(head_, block, keys, queries_, scores_.data());
      mask_unseen_keys(first_key, keys);
      const PanelRow decay = exponentiate(keys);
      Products::mix(head_, block + head_.key_block * head_.key_words, keys,
                    reinterpret_cast<const Word*>(scores_.data()), decay, mixed_);
    }
  }

  void finish() {
    for (int64_t query = 0; query < count_; query += kLanes) {
      const int64_t vector = query / kLanes;
      const Floats factor = 1 / totals_[vector];
      T* output = static_cast<T*>(head_.output) + (first_ + query) * head_.stride;
      for (int64_t at = 0; at < head_.width; at += kLanes) {
        Square square;
#pragma GCC unroll 16
        for (int64_t lane = 0; lane < kLanes; ++lane)
          square[lane] = mixed_[std::min(at + lane, head_.width - 1)][vector] * factor;
        transpose(square);
        for (int64_t lane = 0; lane < std::min(kLanes, count_ - query); ++lane)
          store(output + lane * head_.stride + at, square[lane], head_.width - at);
      }
    }
  }

 protected:
  /// Gives each of the queries from `query` on a lane. Spare lanes repeat the last query.
  void transpose_queries(int64_t query) {
    const T* source = static_cast<const T*>(head_.queries) + first_ * head_.stride;
    for (int64_t at = 0; at < head_.width; at += kLanes * kPerWord<T>) {
      Square square;
#pragma GCC unroll 16
      for (int64_t lane = 0; lane < kLanes; ++lane)
        square[lane] =
            load_part<Floats>(source + std::min(query + lane, count_ - 1) * head_.stride + at,
                              (head_.width - at) * sizeof(T));
      transpose(square);
      const int64_t word = at / kPerWord<T>;
      for (int64_t lane = 0; lane < std::min(kLanes, head_.key_words - word); ++lane)
        store_part(queries_ + (word + lane) * kPanelWidth + query, square[lane], sizeof(Floats));
    }
  }

  int64_t keys_seen_by(int64_t query) const {
    if (head_.causal) return query + 1;
    if (!head_.visible_keys) return head_.key_count;
    const float count = head_.visible_keys[query * head_.visible_step];
    if (count >= static_cast<float>(head_.key_count)) return head_.key_count;
    return count > 1 ? static_cast<int64_t>(count) : 1;
  }

  void mask_unseen_keys(int64_t first_key, int64_t keys) {
    for (int64_t key = std::max(seen_by_all_ - first_key, int64_t{0}); key < keys; ++key) {
      const Floats place = splat(static_cast<float>(first_key + key));
      for (int64_t at = 0; at < kPanelVectors; ++at)
        scores_[key][at] = place < visible_[at] ? scores_[key][at] : splat(kMasked);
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

  const AttentionHead& head_;
  int64_t first_;
  int64_t count_;
  Word* queries_;
  PanelRow* mixed_;
  /// How many keys each query sees, and the least and the most of those counts.
  PanelRow visible_;
  int64_t seen_by_all_ = head_.key_count;
  int64_t seen_by_any_ = 0;
  PanelRow highest_;
  PanelRow totals_{};
  std::array<PanelRow, kMaxKeyBlock> scores_;
};

template <class T, class Products>
void attend(const AttentionHead& head, int64_t first_query, Word* scratch) {
  QueryBlock<T, Products> block(head, first_query, scratch);
  block.add_keys();
  block.finish();
}

}  // namespace
}  // namespace overpaint::cpu

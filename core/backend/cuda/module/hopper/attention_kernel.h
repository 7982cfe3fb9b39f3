// FlashAttention-3's method (Shah et al., 2024). A block takes 64 queries of one head for each
// warpgroup, and goes through the keys a tile at a time. The softmax of one tile's scores runs
// while the tensor cores multiply the tile before it by its values.
#pragma once

#include "backend/cuda/module/hopper/pairs.h"
#include "backend/cuda/module/hopper/pipeline.h"
#include "backend/cuda/module/hopper/wgmma.h"
#include "backend/cuda/module/start.h"

namespace overpaint::cuda::hopper {

struct Heads {
  CUtensorMap queries;
  CUtensorMap keys;
  CUtensorMap values;
  void* output;
  int query_count;
  int key_count;
  /// log2(e) over the root of the head's width, as the softmax takes powers of 2.
  float scale;
};

/// A running softmax over a thread's two rows.
template <int kKeys>
struct Softmax {
  float peaks[2]{-INFINITY, -INFINITY};
  /// The sums of the weights in the thread's own columns.
  float totals[2]{};
  /// What the earlier tiles' results must be multiplied by, after the last `take`.
  float factors[2];

  __device__ static float power_of_2(float x) {
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
  }

  /// Turns a tile's scores into weights. Columns from `keys` on are padding.
  __device__ void take(Sums<kKeys>& scores, int keys, float scale) {
    if (keys < kKeys) {
#pragma unroll
      for (int at = 0; at < kKeys / 2; ++at) {
        if (at / 4 * 8 + at % 2 >= keys - 2 * lane_in_row()) scores[at] = -INFINITY;
      }
    }
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float even = peaks[half];
      float odd = peaks[half];
#pragma unroll
      for (int at = 2 * half; at < kKeys / 2; at += 4) {
        even = fmaxf(even, scores[at]);
        odd = fmaxf(odd, scores[at + 1]);
      }
      float peak = fmaxf(even, odd);
      peak = fmaxf(peak, __shfl_xor_sync(~0U, peak, 1));
      peak = fmaxf(peak, __shfl_xor_sync(~0U, peak, 2));
      factors[half] = power_of_2((peaks[half] - peak) * scale);
      peaks[half] = peak;
      totals[half] *= factors[half];
    }
#pragma unroll
    for (int at = 0; at < kKeys / 2; ++at) {
      const int half = at % 4 / 2;
      scores[at] = power_of_2(scores[at] * scale - peaks[half] * scale);
      totals[half] += scores[at];
    }
  }

  __device__ float total(int half) const {
    const float two_lanes = totals[half] + __shfl_xor_sync(~0U, totals[half], 1);
    return two_lanes + __shfl_xor_sync(~0U, two_lanes, 2);
  }
};

/// On a grid of (tiles of queries, heads, batch).
template <class T, int kWidth, int kTileKeys, int kWarpgroups>
class AttentionBlock {
 public:
  static constexpr int kQueries = kWarpgroups * kWgmmaRows;
  static constexpr int kKeys = kTileKeys;
  /// The extra warp loads the tiles.
  static constexpr int kThreads = kWarpgroups * kWarpgroup + 32;

  static constexpr int bytes_for(int key_count) {
    const int stages = std::min(kStages, 2 * ((key_count + kKeys - 1) / kKeys));
    return kBarrierBytes + kQueryBytes + stages * kStageBytes;
  }

  __device__ explicit AttentionBlock(const Heads& heads) : heads_(heads) {}

  __device__ void run() const {
    if (threadIdx.x == 0) {
      prefetch_map(heads_.queries);
      prefetch_map(heads_.keys);
      prefetch_map(heads_.values);
      queries_full().initialise(1);
      for (int stage = 0; stage < kStages; ++stage) {
        full(stage).initialise(1);
        empty(stage).initialise(4 * kWarpgroups);
      }
      publish_barriers();
    }
    __syncthreads();
    wait_for_earlier_kernels();
    const int warpgroup = warpgroup_index();
    if (warpgroup == kWarpgroups) {
      if (threadIdx.x % kWarpgroup == 0) load();
    } else {
      compute(warpgroup);
    }
  }

 private:
  /// A head is stored as chunks of 64 channels, of which the last is filled up with zeros.
  static constexpr int kChunks = (kWidth + 63) / 64;
  static constexpr int kBarrierBytes = 1024;
  static constexpr int kQueryBytes = kChunks * kQueries * kRowBytes;
  static constexpr int kStageBytes = kChunks * kKeys * kRowBytes;
  /// Tile t has its keys in slot 2t and its values in slot 2t + 1.
  static constexpr int kStages = kChunks == 1 ? 8 : 4;

  __device__ static uint32_t queries() { return shared_memory() + kBarrierBytes; }
  __device__ static uint32_t stage_at(unsigned slot) {
    return queries() + kQueryBytes + slot % kStages * kStageBytes;
  }
  __device__ static Barrier full(unsigned slot) {
    return {shared_memory() + slot % kStages * Barrier::kBytes};
  }
  __device__ static Barrier empty(unsigned slot) {
    return {full(slot).address + kStages * Barrier::kBytes};
  }
  __device__ static Barrier queries_full() {
    return {shared_memory() + 2 * kStages * Barrier::kBytes};
  }
  __device__ static void wait_until_full(unsigned slot) { full(slot).wait(slot / kStages); }
  __device__ static void release(unsigned slot) {
    if (threadIdx.x % 32 == 0) empty(slot).arrive();
  }

  __device__ int tiles() const { return (heads_.key_count + kKeys - 1) / kKeys; }

  __device__ void load() const {
    const auto load_head = [](uint32_t to, const CUtensorMap& map, Barrier barrier, int token,
                              int count) {
      barrier.arrive_and_expect(kChunks * count * kRowBytes);
      for (int chunk = 0; chunk < kChunks; ++chunk) {
        load_tokens(to + chunk * count * kRowBytes, map, barrier, 64 * chunk, blockIdx.y, token,
                    blockIdx.z);
      }
    };
    load_head(queries(), heads_.queries, queries_full(), blockIdx.x * kQueries, kQueries);
    for (int slot = 0; slot < 2 * tiles(); ++slot) {
      empty(slot).wait(slot / kStages - 1);
      load_head(stage_at(slot), slot % 2 == 0 ? heads_.keys : heads_.values, full(slot),
                slot / 2 * kKeys, kKeys);
    }
  }

  __device__ static void score(Sums<kKeys>& scores, int warpgroup, int tile) {
    const uint64_t left = describe_matrix(queries() + warpgroup * kWgmmaRows * kRowBytes);
    const uint64_t right = describe_matrix(stage_at(2 * tile));
    begin_products();
    multiply_shared<T, kKeys, false>(scores, left, right);
#pragma unroll
    for (int channel = kWgmmaChannels; channel < kWidth; channel += kWgmmaChannels) {
      const auto bytes = [&](int rows) {
        return channel / 64 * rows * kRowBytes + channel % 64 * 2;
      };
      multiply_shared<T, kKeys>(scores, advance(left, bytes(kQueries)),
                                advance(right, bytes(kKeys)));
    }
    commit_products();
  }

  __device__ static void mix(Sums<kWidth>& mixed, const uint32_t (&weights)[kKeys / 4], int tile) {
    const uint64_t values = describe_matrix(stage_at(2 * tile + 1), kKeys * kRowBytes);
    wait_until_full(2 * tile + 1);
    pin(mixed);
    begin_products();
#pragma unroll
    for (int key = 0; key < kKeys; key += kWgmmaChannels) {
      multiply_registers<T, kWidth>(mixed, weights + key / 4, advance(values, key * kRowBytes));
    }
    commit_products();
  }

  __device__ void compute(int warpgroup) const {
    Sums<kKeys> scores;
    Sums<kWidth> mixed{};
    uint32_t weights[kKeys / 4];
    Softmax<kKeys> softmax;
    const auto take_scores = [&](int tile) {
      pin(scores);
      release(2 * tile);
      softmax.take(scores, heads_.key_count - tile * kKeys, heads_.scale);
    };
    const auto round_weights = [&] {
#pragma unroll
      for (int at = 0; at < kKeys / 4; ++at) {
        weights[at] = Pair<T>::pack(scores[2 * at], scores[2 * at + 1]);
      }
    };

    // The warpgroups take turns to start their products, so that their softmaxes do not coincide.
    constexpr bool kTurns = kWarpgroups > 1;
    const int next = (warpgroup + 1) % kWarpgroups;
    if (kTurns && next == 0 && tiles() > 1) give_turn_to(0);
    queries_full().wait(0);
    wait_until_full(0);
    score(scores, warpgroup, 0);
    wait_for_products<0>();
    take_scores(0);
    round_weights();
    if (tiles() > 1) wait_until_full(2);
    for (int tile = 1; tile < tiles(); ++tile) {
      if (kTurns) wait_for_turn(warpgroup);
      score(scores, warpgroup, tile);
      mix(mixed, weights, tile - 1);
      if (kTurns && (next != 0 || tile + 1 < tiles())) give_turn_to(next);
      wait_for_products<1>();
      take_scores(tile);
      pin(scores);
      // Waiting for the next keys here also keeps ptxas from moving the next wait above the
      // softmax.
      if (tile + 1 < tiles()) wait_until_full(2 * tile + 2);
      wait_for_products<0>();
      pin(mixed);
      release(2 * tile - 1);
#pragma unroll
      for (int at = 0; at < kWidth / 2; ++at) mixed[at] *= softmax.factors[at % 4 / 2];
      round_weights();
    }
    mix(mixed, weights, tiles() - 1);
    wait_for_products<0>();
    pin(mixed);
    write(mixed, softmax, blockIdx.x * kQueries + warpgroup * kWgmmaRows);
  }

  __device__ void write(const Sums<kWidth>& mixed, const Softmax<kKeys>& softmax,
                        int first_query) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int query = first_query + row_in_warpgroup(half);
      const int64_t token = int64_t{blockIdx.z} * heads_.query_count + query;
      T* row = static_cast<T*>(heads_.output) + (token * gridDim.y + blockIdx.y) * kWidth;
      const float factor = __fdividef(1, softmax.total(half));
      const auto pair_of = [&](int group) {
        const float* pair = mixed + 4 * group + 2 * half;
        return Pair<T>::pack(pair[0] * factor, pair[1] * factor);
      };
#pragma unroll
      for (int chunk = 0; chunk * kChunkColumns < kWidth; ++chunk) {
        const uint4 values = gather_chunk<kWidth / 8>(chunk, pair_of);
        const int channel = chunk * kChunkColumns + 8 * lane_in_row();
        if (query < heads_.query_count && channel < kWidth) {
          *reinterpret_cast<uint4*>(row + channel) = values;
        }
      }
    }
  }

  const Heads& heads_;
};

template <class Block>
__global__ void __launch_bounds__(Block::kThreads, 1) attend(const __grid_constant__ Heads heads) {
  Block(heads).run();
}

}  // namespace overpaint::cuda::hopper

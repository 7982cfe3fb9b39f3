// Writes a thread's sums to global memory. A thread holds two columns in every eight, so the
// four threads of a row exchange them, and each writes 16 bytes at once.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

namespace overpaint::cuda::hopper {

/// Two values of type T in one register.
template <class T>
struct Pair {
  using Vector = std::conditional_t<std::is_same_v<T, __half>, __half2, __nv_bfloat162>;

  __device__ static uint32_t pack(float first, float second) {
    if constexpr (std::is_same_v<T, __half>) {
      return bits_of(__floats2half2_rn(first, second));
    } else {
      return bits_of(__floats2bfloat162_rn(first, second));
    }
  }

  __device__ static float2 unpack(uint32_t bits) {
    return {static_cast<float>(vector_of(bits).x), static_cast<float>(vector_of(bits).y)};
  }

  __device__ static uint32_t add(uint32_t one, uint32_t other) {
    return bits_of(__hadd2(vector_of(one), vector_of(other)));
  }

  __device__ static uint4 add(uint4 one, uint4 other) {
    return {add(one.x, other.x), add(one.y, other.y), add(one.z, other.z), add(one.w, other.w)};
  }

 private:
  __device__ static uint32_t bits_of(Vector pair) { return reinterpret_cast<uint32_t&>(pair); }
  __device__ static Vector vector_of(uint32_t bits) { return reinterpret_cast<Vector&>(bits); }
};

/// The columns that four threads write together.
constexpr int kChunkColumns = 32;

__device__ inline int lane_in_row() { return static_cast<int>(threadIdx.x % 4); }

/// The thread's row among a warpgroup's 64, in the upper or the lower half of its warp's 16.
__device__ inline int row_in_warpgroup(int half) {
  return static_cast<int>(threadIdx.x % 128 / 32 * 16 + threadIdx.x % 32 / 4) + 8 * half;
}

/// Gives the thread the eight columns from 8 * lane_in_row() of a chunk. `pair_of(group)` is its
/// own pair in a group of eight columns, of which the row has kGroups.
template <int kGroups, class PairOf>
__device__ uint4 gather_chunk(int chunk, PairOf pair_of) {
  uint32_t pairs[4];
#pragma unroll
  for (int at = 0; at < 4; ++at) pairs[at] = 4 * chunk + at < kGroups ? pair_of(4 * chunk + at) : 0;
  const auto exchange = [](uint32_t& low, uint32_t& high, int distance) {
    const bool is_high = (threadIdx.x & distance) != 0;
    const uint32_t received = __shfl_xor_sync(~0U, is_high ? low : high, distance);
    low = is_high ? received : low;
    high = is_high ? high : received;
  };
  exchange(pairs[0], pairs[1], 1);
  exchange(pairs[2], pairs[3], 1);
  exchange(pairs[0], pairs[2], 2);
  exchange(pairs[1], pairs[3], 2);
  return {pairs[0], pairs[1], pairs[2], pairs[3]};
}

}  // namespace overpaint::cuda::hopper

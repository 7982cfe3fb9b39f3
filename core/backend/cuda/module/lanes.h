// How a thread of a kernel reads and writes: N neighbouring channels in one access, as floats.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "backend/cuda/module/start.h"

namespace overpaint::cuda {

constexpr int kWarp = 32;

template <class T, int N>
struct Lanes {
  using Element = T;
  static constexpr int kCount = N;

  struct alignas(sizeof(T) * N) Stored {
    T values[N];
  };

  float values[N];

  __device__ float& operator[](int lane) { return values[lane]; }
  __device__ float operator[](int lane) const { return values[lane]; }

  /// Reads without converting, so that the thread need not wait for the values here.
  __device__ static Stored fetch(const void* base, int64_t at) {
    return *reinterpret_cast<const Stored*>(static_cast<const T*>(base) + at);
  }

  __device__ static void put(void* base, int64_t at, const Stored& stored) {
    *reinterpret_cast<Stored*>(static_cast<T*>(base) + at) = stored;
  }

  __device__ static Lanes widen(const Stored& stored) {
    Lanes lanes;
    for (int lane = 0; lane < N; ++lane) lanes[lane] = static_cast<float>(stored.values[lane]);
    return lanes;
  }

  __device__ static Lanes load(const void* base, int64_t at) { return widen(fetch(base, at)); }

  __device__ void store(void* base, int64_t at) const {
    Stored stored;
    for (int lane = 0; lane < N; ++lane) stored.values[lane] = static_cast<T>(values[lane]);
    put(base, at, stored);
  }

  __device__ void add(const void* base, int64_t at) {
    const Lanes other = load(base, at);
    for (int lane = 0; lane < N; ++lane) values[lane] += other[lane];
  }

  /// Multiplies by the stored values plus `offset`.
  __device__ void multiply(const void* base, int64_t at, float offset = 0) {
    const Lanes other = load(base, at);
    for (int lane = 0; lane < N; ++lane) values[lane] *= other[lane] + offset;
  }
};

__device__ inline float sum_over_warp(float value) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(~0U, value, distance);
  }
  return value;
}

__device__ inline float times_sigmoid(float x, float slope) {
  return __fdividef(x, 1 + __expf(-slope * x));
}

/// The exact GELU, with erfc from Abramowitz and Stegun's 7.1.26, which is within 1.5e-7 and takes
/// half the instructions of erff.
__device__ inline float gelu(float x) {
  const float size = fabsf(x);
  const float t = __fdividef(1, 1 + 0.23164189F * size);
  const float series =
      (((0.53070271F * t - 0.72657601F) * t + 0.71070687F) * t - 0.14224837F) * t + 0.12741480F;
  return fmaxf(x, 0) - size * series * t * __expf(-0.5F * x * x);
}

}  // namespace overpaint::cuda

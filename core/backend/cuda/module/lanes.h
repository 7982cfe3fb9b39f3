// How a thread of a kernel reads and writes: N neighbouring channels in one access, as floats.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "backend/cuda/work.h"

namespace overpaint::cuda {

constexpr int kWarp = 32;
/// A block is this many threads across the channels, which is 128 bytes, and down the pixels.
constexpr int kColumns = 8;
constexpr int kRows = 32;

template <class T, int N>
struct Lanes {
  static constexpr int kCount = N;

  struct alignas(sizeof(T) * N) Stored {
    T values[N];
  };

  float values[N];

  __device__ float& operator[](int lane) { return values[lane]; }
  __device__ float operator[](int lane) const { return values[lane]; }

  __device__ static float element(const void* base, int64_t at) {
    return static_cast<float>(static_cast<const T*>(base)[at]);
  }

  __device__ static Lanes load(const void* base, int64_t at) {
    const Stored stored = static_cast<const Stored*>(base)[at / N];
    Lanes lanes;
    for (int lane = 0; lane < N; ++lane) lanes[lane] = static_cast<float>(stored.values[lane]);
    return lanes;
  }

  __device__ void store(void* base, int64_t at) const {
    Stored stored;
    for (int lane = 0; lane < N; ++lane) stored.values[lane] = static_cast<T>(values[lane]);
    static_cast<Stored*>(base)[at / N] = stored;
  }

  __device__ void add(const void* base, int64_t at) {
    const Lanes other = load(base, at);
    for (int lane = 0; lane < N; ++lane) values[lane] += other[lane];
  }
};

/// The calling thread's share of a grid of (splits, tiles of channels, batch).
struct Share {
  int entry;
  int channel;
  int first_pixel;
  int pixel_stride;

  __device__ explicit Share(int lanes)
      : entry(static_cast<int>(blockIdx.z)),
        channel(static_cast<int>(blockIdx.y * kColumns + threadIdx.x) * lanes),
        first_pixel(static_cast<int>(blockIdx.x * kRows + threadIdx.y)),
        pixel_stride(static_cast<int>(gridDim.x * kRows)) {}

  __device__ int64_t at(const Rows& rows, int pixel) const {
    return (int64_t{entry} * rows.pixels + pixel) * rows.channels + channel;
  }
};

template <class T>
__device__ T sum_over_warp(T value) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(~0U, value, distance);
  }
  return value;
}

__device__ inline float times_sigmoid(float x, float slope) {
  return __fdividef(x, 1 + __expf(-slope * x));
}

}  // namespace overpaint::cuda

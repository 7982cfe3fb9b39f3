// Stands in for CUDA's own header, so that our kernels run on the CPU as they are written. Each
// thread of a block is a fiber, and all take turns from one barrier to the next.
#pragma once

#include <array>
#include <cmath>
#include <functional>

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
#define __global__
#define __device__
#define __shared__ static

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned across = 1, unsigned down = 1, unsigned deep = 1) : x(across), y(down), z(deep) {}
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

using cudaStream_t = void*;
using cudaError_t = int;
constexpr cudaError_t cudaSuccess = 0;
inline const char* cudaGetErrorString(cudaError_t) { return "invalid configuration argument"; }

struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  cudaStream_t stream;
};

cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread);

template <class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Arguments...),
                               Arguments... arguments) {
  return run_grid(*config, [&] { kernel(arguments...); });
}

void __syncthreads();

template <class T>
T __shfl_xor_sync(unsigned, T value, int distance) {
  static std::array<T, 1024> offered;
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  offered[thread] = value;
  __syncthreads();
  value = offered[thread ^ distance];
  __syncthreads();
  return value;
}

#define __expf std::exp
inline float __fdividef(float x, float y) { return x / y; }
inline float rsqrtf(float x) { return 1 / std::sqrt(x); }
// NOLINTEND(bugprone-reserved-identifier)

// Launches a kernel so that it may overlap the end of the one before it, which saves a microsecond
// or two on each of a step's hundreds of launches.
#pragma once

#include <cuda_runtime.h>

#include "backend/cuda/work.h"

namespace overpaint::cuda {

/// Every kernel calls this before it writes anything, or reads anything but weights.
__device__ inline void wait_for_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;\ngriddepcontrol.wait;" ::: "memory");
#endif
}

/// A block's limit on Hopper. Only the kernels for Hopper use dynamic shared memory.
constexpr int kMostSharedBytes = 227 * 1024;

struct Grid {
  dim3 blocks;
  dim3 threads;
  int shared_bytes = 0;
  int cluster = 1;
};

template <class... Arguments>
cudaError_t start(void (*kernel)(Arguments...), const Grid& grid, const Queue& queue,
                  Arguments... arguments) {
  if (grid.shared_bytes > 0) {
    // The limit belongs to the kernel, so lowering it would affect launches that are captured.
    const cudaError_t error =
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kMostSharedBytes);
    if (error != cudaSuccess) return error;
  }
  cudaLaunchAttribute attributes[2]{};
  cudaLaunchConfig_t config{};
  config.gridDim = grid.blocks;
  config.blockDim = grid.threads;
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = static_cast<cudaStream_t>(queue.stream);
  config.attrs = attributes;
  if (queue.overlaps) {
    cudaLaunchAttribute& attribute = attributes[config.numAttrs++];
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
  }
  if (grid.cluster > 1) {
    cudaLaunchAttribute& attribute = attributes[config.numAttrs++];
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {static_cast<unsigned>(grid.cluster), 1, 1};
  }
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

}  // namespace overpaint::cuda

// Stands in for LibTorch's header, with the calls that give a CUDA graph its own memory pool.
#pragma once

#include <c10/core/Allocator.h>
#include <c10/cuda/CUDAStream.h>

#include <functional>

namespace c10::cuda::CUDACachingAllocator {

void beginAllocateToPool(DeviceIndex card, MempoolId_t pool,
                         const std::function<bool(cudaStream_t)>& is_captured);
void endAllocateToPool(DeviceIndex card, MempoolId_t pool);
void releasePool(DeviceIndex card, MempoolId_t pool);

}  // namespace c10::cuda::CUDACachingAllocator

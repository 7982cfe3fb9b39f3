#include <cuda_runtime.h>

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <vector>

#include "backend/cuda/module/launch.cu"

namespace {

using boost::context::fiber;

fiber* scheduler = nullptr;

void run_block(const std::function<void()>& thread) {
  static const boost::context::pooled_fixedsize_stack stacks(size_t{32} * 1024);
  std::vector<fiber> threads(size_t{blockDim.x} * blockDim.y);
  for (fiber& each : threads) {
    each = fiber(std::allocator_arg, boost::context::pooled_fixedsize_stack(stacks),
                 [&](fiber&& back) {
                   scheduler = &back;
                   thread();
                   return std::move(back);
                 });
  }
  for (bool waiting = true; std::exchange(waiting, false);) {
    for (unsigned index = 0; index < threads.size(); ++index) {
      threadIdx = {index % blockDim.x, index / blockDim.x, 0};
      if (threads[index]) threads[index] = std::move(threads[index]).resume();
      waiting |= static_cast<bool>(threads[index]);
    }
  }
}

}  // namespace

void __syncthreads() {  // NOLINT(bugprone-reserved-identifier)
  fiber* own = scheduler;
  *own = std::move(*own).resume();
  scheduler = own;
}

cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  if (gridDim.x * gridDim.y * gridDim.z == 0 || std::max(gridDim.y, gridDim.z) > 65535 ||
      blockDim.x * blockDim.y > 1024) {
    return 1;
  }
  for (blockIdx.z = 0; blockIdx.z < gridDim.z; ++blockIdx.z) {
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y) {
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) run_block(thread);
    }
  }
  return cudaSuccess;
}

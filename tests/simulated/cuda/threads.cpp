#include <cuda_runtime.h>

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <stdexcept>
#include <vector>

#include "backend/cuda/module/launch.cu"

namespace {

using boost::context::fiber;

/// Releases its threads once all of them have arrived.
struct Barrier {
  unsigned arrived = 0;
  unsigned round = 0;
};

/// The block that is running.
struct Block {
  Barrier whole;
  std::array<Barrier, 32> warps;
  /// Null while threads run as plain calls.
  fiber* scheduler = nullptr;
  /// True if any thread has reached a barrier, or ended, since the scheduler last looked.
  bool moved = false;
};

Block block;

void wait_at(Barrier& barrier, unsigned threads) {
  if (!block.scheduler) throw std::logic_error("A thread waits for one that has ended.");
  const unsigned round = barrier.round;
  block.moved = true;
  if (++barrier.arrived == threads) barrier = {0, round + 1};
  for (fiber* own = block.scheduler; barrier.round == round; block.scheduler = own) {
    *own = std::move(*own).resume();
  }
}

void run_block(const std::function<void()>& thread) {
  static const boost::context::pooled_fixedsize_stack stacks(size_t{32} * 1024);
  const unsigned count = blockDim.x * blockDim.y;
  const auto become = [](unsigned index) {
    threadIdx = {index % blockDim.x, index / blockDim.x, 0};
  };
  block = {};
  std::vector<fiber> threads;
  for (unsigned index = 0; index < count; ++index) {
    become(index);
    // If the first thread met no barrier, the others need no fibers, which are slow to make.
    if (index > 0 && !threads.front()) {
      block.scheduler = nullptr;
      thread();
      continue;
    }
    threads.push_back(fiber(std::allocator_arg, boost::context::pooled_fixedsize_stack(stacks),
                            [&](fiber&& back) {
                              block.scheduler = &back;
                              thread();
                              block.moved = true;
                              return std::move(back);
                            })
                          .resume());
  }
  while (std::ranges::any_of(threads, [](const fiber& each) { return static_cast<bool>(each); })) {
    if (!std::exchange(block.moved, false)) throw std::logic_error("The block is deadlocked.");
    for (unsigned index = 0; index < count; ++index) {
      become(index);
      if (threads[index]) threads[index] = std::move(threads[index]).resume();
    }
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names.
void __syncthreads() { wait_at(block.whole, blockDim.x * blockDim.y); }
void __syncwarp() { wait_at(block.warps.at(thread_in_block() / 32), 32); }
// NOLINTEND(bugprone-reserved-identifier)

cudaError_t run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  if (gridDim.x * gridDim.y * gridDim.z == 0 || std::max(gridDim.y, gridDim.z) > 65535 ||
      blockDim.x * blockDim.y > 1024) {
    return cudaErrorInvalidConfiguration;
  }
  for (blockIdx.z = 0; blockIdx.z < gridDim.z; ++blockIdx.z) {
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y) {
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) run_block(thread);
    }
  }
  return cudaSuccess;
}

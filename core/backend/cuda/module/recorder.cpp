#include "backend/cuda/module/recorder.h"

#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>

namespace overpaint::cuda {
namespace {

/// Leaves the stream and the allocator usable after a capture that went wrong.
void abandon(at::cuda::CUDAGraph& graph, c10::MempoolId_t pool) {
  try {
    graph.capture_end();
  } catch (const c10::Error&) {
    // CUDA itself has given the capture up, and LibTorch stopped before it told its allocator.
    cudaGetLastError();
    c10::cuda::CUDACachingAllocator::endAllocateToPool(c10::cuda::current_device(), pool);
  }
}

}  // namespace

std::function<void()> Recorder::record(const std::function<void()>& work) {
  std::shared_ptr<c10::MempoolId_t> pool = pool_.lock();
  if (!pool) pool_ = pool = std::make_shared<c10::MempoolId_t>(at::cuda::graph_pool_handle());
  const auto graph = std::make_shared<at::cuda::CUDAGraph>();
  graph->capture_begin(*pool, cudaStreamCaptureModeThreadLocal);
  try {
    work();
  } catch (...) {
    abandon(*graph, *pool);
    throw;
  }
  graph->capture_end();
  return [graph, pool] { graph->replay(); };
}

}  // namespace overpaint::cuda

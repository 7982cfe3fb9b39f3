// LibTorch's CUDAGraph is not used: when a capture fails, it leaves its allocator and its random
// generator in the capturing state.
#include "backend/cuda/module/recorder.h"

#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/util/ScopeExit.h>

namespace overpaint::cuda {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;

using CapturedGraph = std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)>;

CapturedGraph capture(cudaStream_t stream, const std::function<void()>& work) {
  C10_CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  cudaGraph_t graph = nullptr;
  try {
    work();
  } catch (...) {
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    cudaGetLastError();
    throw;
  }
  C10_CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
  return {graph, cudaGraphDestroy};
}

}  // namespace

std::function<void()> record_graph(c10::cuda::CUDAStream on, const std::function<void()>& work) {
  const c10::MempoolId_t pool = at::cuda::graph_pool_handle();
  const c10::DeviceIndex card = on.device_index();
  cudaStream_t stream = on.stream();

  // This also counts the graph as a user of the pool, until `pool_use` is destroyed.
  allocator::beginAllocateToPool(card, pool, [=](cudaStream_t other) { return other == stream; });
  const std::shared_ptr<void> pool_use(nullptr, [=](void*) { allocator::releasePool(card, pool); });
  const auto end = c10::make_scope_exit([&] { allocator::endAllocateToPool(card, pool); });
  cudaGraphExec_t made = nullptr;
  C10_CUDA_CHECK(cudaGraphInstantiate(&made, capture(stream, work).get()));
  const std::shared_ptr<CUgraphExec_st> graph(made, cudaGraphExecDestroy);
  return [pool_use, graph, stream] { C10_CUDA_CHECK(cudaGraphLaunch(graph.get(), stream)); };
}

}  // namespace overpaint::cuda

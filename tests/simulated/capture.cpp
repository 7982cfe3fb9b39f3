#include "simulated/capture.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/from_blob.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <torch/library.h>

#include <map>
#include <set>

#include "backend/cuda/module/recorder.h"

namespace overpaint::simulated {

struct Captured {
  std::vector<std::function<void()>> kernels;
  /// During the capture, all memory that it touches. Afterwards, the graph's own pool.
  std::map<c10::StorageImpl*, c10::Storage> storages;
  /// The memory that the graph does not own, such as the arena and the weights.
  std::vector<c10::weak_intrusive_ptr<c10::StorageImpl>> borrowed;
  c10::MempoolId_t pool;
  bool is_invalidated = false;
};

namespace {

/// LibTorch sets this key aside for tests that want to see every op.
constexpr c10::DispatchKey kEveryOp = c10::DispatchKey::TESTING_ONLY_GenericMode;

std::unique_ptr<Captured> capturing;
cudaError_t last_error = cudaSuccess;
int graph_count = 0;
/// Never destroyed, since a graph may be released while the program exits.
auto& pools = *new std::set<c10::MempoolId_t>;
/// The pool from which the stream allocates, between beginAllocateToPool and endAllocateToPool.
std::optional<c10::MempoolId_t> current_pool;

cudaError_t fail(cudaError_t error) { return last_error = error; }

torch::jit::Stack borrow_all(torch::jit::Stack values) {
  for (c10::IValue& value : values) {
    if (value.isTensor()) {
      value = borrow(value.toTensor());
    } else if (value.isTensorList()) {
      std::vector<at::Tensor> tensors = value.toTensorVector();
      std::ranges::transform(tensors, tensors.begin(), borrow);
      value = tensors;
    }
  }
  return values;
}

void capture_op(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::impl::ExcludeDispatchKeyGuard unseen(kEveryOp);
  if (op.schema().name() == "aten::item" || op.schema().name() == "aten::equal")
    capturing->is_invalidated = true;
  TORCH_CHECK(!capturing->is_invalidated,
              "CUDA error: operation not permitted when stream is capturing");
  TORCH_CHECK(current_pool, "An op allocates outside the graph's pool.");
  const auto count = static_cast<ptrdiff_t>(op.schema().arguments().size());
  const ptrdiff_t first = std::ssize(*stack) - count;
  const torch::jit::Stack arguments = borrow_all({stack->begin() + first, stack->end()});
  op.callBoxed(stack);
  const torch::jit::Stack results = borrow_all({stack->begin() + first, stack->end()});
  capturing->kernels.emplace_back([op, arguments, results] {
    torch::jit::Stack fresh = arguments;
    op.callBoxed(&fresh);
    for (size_t at = 0; at < results.size(); ++at) {
      if (!results[at].isTensor()) continue;
      const at::Tensor& result = results[at].toTensor();
      if (result.data_ptr() != fresh[at].toTensor().data_ptr()) result.copy_(fresh[at].toTensor());
    }
  });
}

}  // namespace

TORCH_LIBRARY_IMPL(_, TESTING_ONLY_GenericMode, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<&capture_op>());
}

void enqueue(const std::function<void()>& kernel) {
  const c10::impl::ExcludeDispatchKeyGuard unseen(kEveryOp);
  // A real launch is checked with cudaGetLastError, and so is blamed for an error that was left.
  C10_CUDA_CHECK(cudaGetLastError());
  kernel();
  if (capturing) capturing->kernels.push_back(kernel);
}

at::Tensor borrow(const at::Tensor& tensor) {
  // A number that LibTorch has wrapped as a tensor is an argument, and not memory on the card.
  if (!capturing || !tensor.defined() || tensor.unsafeGetTensorImpl()->is_wrapped_number()) {
    return tensor;
  }
  const c10::impl::ExcludeDispatchKeyGuard unseen(kEveryOp);
  capturing->storages.emplace(tensor.storage().unsafeGetStorageImpl(), tensor.storage());
  return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.options());
}

std::function<void()> capture(const std::function<void()>& work) {
  return cuda::record_graph({}, work);
}

int live_graphs_and_pools() { return graph_count + static_cast<int>(pools.size()); }

}  // namespace overpaint::simulated

namespace stream = overpaint::simulated;

struct CUgraph_st {
  std::shared_ptr<const stream::Captured> captured;
};

/// As in CUDA, an executable graph outlives the graph that it was made from.
struct CUgraphExec_st : CUgraph_st {};

cudaError_t cudaGetLastError() { return std::exchange(stream::last_error, cudaSuccess); }

cudaError_t cudaStreamBeginCapture(cudaStream_t, cudaStreamCaptureMode) {
  if (stream::capturing) return stream::fail(cudaErrorIllegalState);
  stream::capturing = std::make_unique<stream::Captured>();
  c10::impl::tls_set_dispatch_key_included(stream::kEveryOp, true);
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t* graph) {
  *graph = nullptr;
  if (!stream::capturing) return stream::fail(cudaErrorIllegalState);
  c10::impl::tls_set_dispatch_key_included(stream::kEveryOp, false);
  const std::shared_ptr<stream::Captured> captured = std::move(stream::capturing);
  if (captured->is_invalidated) return stream::fail(cudaErrorStreamCaptureInvalidated);
  captured->pool = stream::current_pool.value();
  std::erase_if(captured->storages, [&](const auto& entry) {
    if (entry.second.use_count() == 1) return false;
    captured->borrowed.push_back(entry.second.getWeakStorageImpl());
    return true;
  });
  ++stream::graph_count;
  *graph = new CUgraph_st{captured};
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph) {
  ++stream::graph_count;
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t) {
  const stream::Captured& captured = *executable->captured;
  const auto is_freed = [](const auto& storage) { return storage.expired(); };
  TORCH_CHECK(
      stream::pools.contains(captured.pool) && std::ranges::none_of(captured.borrowed, is_freed),
      "CUDA error: an illegal memory access was encountered");
  for (const auto& kernel : captured.kernels) kernel();
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  --stream::graph_count;
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  --stream::graph_count;
  delete executable;
  return cudaSuccess;
}

namespace c10::cuda::CUDACachingAllocator {

void beginAllocateToPool(DeviceIndex, MempoolId_t pool,
                         const std::function<bool(cudaStream_t)>& is_captured) {
  TORCH_CHECK(!stream::current_pool, "The allocator is still recording to another pool.");
  stream::pools.insert(pool);
  if (is_captured(nullptr)) stream::current_pool = pool;
}

void endAllocateToPool(DeviceIndex, MempoolId_t pool) {
  if (stream::current_pool == pool) stream::current_pool.reset();
}

void releasePool(DeviceIndex, MempoolId_t pool) { stream::pools.erase(pool); }

}  // namespace c10::cuda::CUDACachingAllocator

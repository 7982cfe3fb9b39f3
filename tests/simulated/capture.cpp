#include "simulated/capture.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/from_blob.h>
#include <c10/util/ScopeExit.h>
#include <torch/library.h>

#include <map>

namespace overpaint::simulated {
namespace {

/// LibTorch sets this key aside for tests that want to see every op.
constexpr c10::DispatchKey kEveryOp = c10::DispatchKey::TESTING_ONLY_GenericMode;

struct Captured {
  std::vector<std::function<void()>> kernels;
  /// During the capture, all memory that it touches. Afterwards, the graph's own pool.
  std::map<c10::StorageImpl*, c10::Storage> storages;
  /// The memory that the graph does not own, such as the arena and the weights.
  std::vector<c10::weak_intrusive_ptr<c10::StorageImpl>> borrowed;
};

Captured* capturing = nullptr;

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
  TORCH_CHECK(op.schema().name() != "aten::item" && op.schema().name() != "aten::equal",
              "CUDA error: operation not permitted when stream is capturing");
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
  const auto captured = std::make_shared<Captured>();
  {
    capturing = captured.get();
    const auto end = c10::make_scope_exit([] { capturing = nullptr; });
    const c10::impl::IncludeDispatchKeyGuard seen(kEveryOp);
    work();
  }
  std::erase_if(captured->storages, [&](const auto& entry) {
    if (entry.second.use_count() == 1) return false;
    captured->borrowed.push_back(entry.second.getWeakStorageImpl());
    return true;
  });
  return [captured] {
    for (const auto& storage : captured->borrowed) {
      TORCH_CHECK(!storage.expired(), "CUDA error: an illegal memory access was encountered");
    }
    for (const auto& kernel : captured->kernels) kernel();
  };
}

}  // namespace overpaint::simulated

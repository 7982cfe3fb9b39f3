#pragma once

#include <ATen/core/Tensor.h>

namespace overpaint {

/// A workspace that its users take in turns, so none may keep a value in it between its turns.
class Arena {
 public:
  /// At least `bytes` of memory, of the given type. The arena grows by freeing its old memory.
  at::Tensor reserve(int64_t bytes, const at::TensorOptions& options);

  int64_t bytes() const { return memory_.defined() ? memory_.numel() : 0; }
  void release() { memory_.reset(); }

 private:
  at::Tensor memory_;
};

}  // namespace overpaint

#pragma once

#include <ATen/core/Tensor.h>

namespace overpaint {

/// Memory to compute in, which is lent to one user at a time and only ever grows.
class Arena {
 public:
  /// At least `bytes` of memory, as elements of that kind. What it held before may be lost.
  at::Tensor reserve(int64_t bytes, const at::TensorOptions& options);

  int64_t bytes() const { return memory_.defined() ? memory_.numel() : 0; }
  void release() { memory_.reset(); }

 private:
  at::Tensor memory_;
};

}  // namespace overpaint

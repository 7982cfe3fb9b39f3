#pragma once

#include <c10/core/Allocator.h>

#include <functional>
#include <memory>

namespace overpaint::cuda {

/// Captures CUDA graphs on one card. They share one pool of memory, so a replay's results must be
/// copied before any other graph is replayed.
class Recorder {
 public:
  std::function<void()> record(const std::function<void()>& work);

 private:
  /// LibTorch does not let a pool be used again once its last graph has gone.
  std::weak_ptr<c10::MempoolId_t> pool_;
};

}  // namespace overpaint::cuda

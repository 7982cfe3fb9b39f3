// Stands in for LibTorch's header.
#pragma once

#include <c10/core/Allocator.h>

namespace at::cuda {

inline c10::MempoolId_t graph_pool_handle() {
  static c10::CaptureId_t last = 0;
  return {0, ++last};
}

}  // namespace at::cuda

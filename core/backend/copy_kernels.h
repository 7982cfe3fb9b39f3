// The kernels that only copy. LibTorch's copy is fast on every device, so the back ends share them.
#pragma once

#include "backend/backend.h"

namespace overpaint {

Kernel join_tokens_kernel();
Kernel slice_kernel(const op::Slice& slice);

}  // namespace overpaint

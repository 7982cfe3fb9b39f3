#pragma once

#include "backend/backend.h"

namespace overpaint {

/// Any op, fused or not, in plain ATen calls: the eager path, and the twin of each fast kernel.
Kernel reference_kernel(const Node& node, const at::TensorOptions& options, PackedWeights& weights);

}  // namespace overpaint

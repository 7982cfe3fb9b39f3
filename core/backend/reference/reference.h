#pragma once

#include "backend/backend.h"

namespace overpaint {

/// Any op in plain ATen calls. It is the eager path, and each fast kernel is checked against it.
Kernel reference_kernel(const Node& node, const at::TensorOptions& options, PackedWeights& weights);

}  // namespace overpaint

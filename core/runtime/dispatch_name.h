#pragma once

#include "backend/target.h"
#include "graph/graph.h"

namespace overpaint {

/// conv, matmul, attention or norm; empty for an op that has no kernels to choose among.
std::string dispatch_kind(const Node& node);

/// All that a kernel's speed depends on, as in "conv 3x3 2x64x64x320 to 320, int16".
std::string dispatch_name(const Graph& graph, const Node& node, Precision precision);

}  // namespace overpaint

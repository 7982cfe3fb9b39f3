#pragma once

#include "backend/target.h"
#include "graph/graph.h"

namespace overpaint {

/// The op's Workload::kind, such as "conv" or "matmul". Empty for an op that is not tuned.
std::string dispatch_kind(const Node& node);

/// A tuned op's key in tuning files, such as "conv 3x3 2x64x64x320 to 320, int16".
std::string dispatch_name(const Graph& graph, const Node& node, Precision precision);

}  // namespace overpaint

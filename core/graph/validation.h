#pragma once

#include "graph/graph.h"

namespace overpaint {

/// Why a node that came from a file may not run, if there is a reason. Kernels trust their shapes,
/// so only the forms that the UNet and the VAE use are let through. Its inputs are in `graph`.
std::optional<std::string> find_fault(const Graph& graph, const Node& node);

}  // namespace overpaint

// Changes to a graph that leave its results the same, up to rounding.
#pragma once

#include "graph/graph.h"

namespace overpaint {

/// Folds activations, additions and upsampling into the convolutions and norms beside them.
Graph fuse(Graph graph);

/// Drops the nodes that no output depends on.
Graph prune(const Graph& graph);

}  // namespace overpaint

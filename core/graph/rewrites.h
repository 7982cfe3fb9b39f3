// Changes to a graph that leave its results the same, up to rounding.
#pragma once

#include "graph/graph.h"

namespace overpaint {

/// Folds activations, gates, additions and upsampling into the neighbouring convolutions and norms.
Graph fuse(Graph graph);

/// Makes a self-attention's queries, keys and values in one product, from their stacked weights.
Graph stack_projections(Graph graph);

/// Drops the nodes that no output depends on.
Graph prune(const Graph& graph);

}  // namespace overpaint

#pragma once

#include "graph/graph.h"

namespace overpaint {

class Backend;
class Tuning;
struct Target;
struct WeightSource;

/// A graph made ready to run. It holds no weights and no pointers.
struct Plan {
  struct Entry {
    std::string kernel;
    /// The value's offset in the arena. Empty if the value has memory of its own.
    std::optional<int64_t> offset;
    /// For a value in the arena, the elements from one pixel to the next. The operands of a
    /// concatenation may lie inside its result, and nothing is then copied.
    int64_t pixel_stride = 0;
    /// True if the value depends only on constant inputs, and is computed only when one changes.
    bool hoisted = false;
    /// The values that nothing needs once this node has run.
    std::vector<NodeId> releases;
    /// The node's share of Plan::weight_bytes.
    int64_t weight_bytes = 0;
  };

  Graph graph;
  /// One for each node.
  std::vector<Entry> entries;
  int64_t arena_bytes = 0;
  /// The arena, plus the peak size of the values outside it.
  int64_t working_bytes = 0;
  /// The estimated size of the packed weights, if none is quantised.
  int64_t weight_bytes = 0;
  /// The size of the packed weights of the largest op.
  int64_t op_weight_bytes = 0;
};

/// Applies the exact rewrites that suit the target. An eager target gets none.
Graph rewrite_for(const Target& target, Graph graph);

/// Fuses ops, chooses kernels, hoists constant work and lays out the arena. For an eager target it
/// does none of that, and the plan runs the graph as it was written.
Plan compile(Graph graph, const Backend& backend, const Tuning* tuning = nullptr);

/// The plan for ops that are fused already, and whose kernels have been chosen.
Plan arrange(Graph graph, const std::vector<std::string>& kernels, const Target& target);

/// The memory that the plan's weights take when they come from `source`. On a GPU that includes
/// the largest quantised one, widened for its product.
int64_t weight_bytes(const Plan& plan, const WeightSource& source, const Target& target);

}  // namespace overpaint

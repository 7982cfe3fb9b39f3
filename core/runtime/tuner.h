#pragma once

#include <stop_token>

#include "protocol/observer.h"
#include "runtime/tuning.h"

namespace overpaint {

/// A graph that holds only this node and an input for each of its operands.
Graph isolate(const Graph& graph, const Node& node);

/// Checks each kernel that can run an isolated op, and times it up to `rounds` times.
Tuning::Record search_kernels(const Graph& dispatch, const Backend& backend, int rounds,
                              Observer& observer);

}  // namespace overpaint

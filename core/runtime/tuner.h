#pragma once

#include <stop_token>

#include "protocol/observer.h"
#include "runtime/tuning.h"

namespace overpaint {

/// A graph of one op, and of inputs for it.
Graph isolate(const Graph& graph, const Node& node);

/// Checks each kernel that can run an isolated op, and times it in as many rounds.
Tuning::Record search_kernels(const Graph& dispatch, const Backend& backend, int rounds,
                              Observer& observer);

}  // namespace overpaint

#pragma once

#include "base/config.h"
#include "graph/graph.h"

namespace overpaint {

constexpr size_t kMaxGraphNodes = 20'000;

/// The fields of an op that is not `saved` are left out, so such a graph cannot be read back.
Json graph_to_json(const Graph& graph);

/// Throws InputError unless the graph is safe to run: every op's arguments are in range,
/// and its shape follows from its inputs'.
Graph graph_from_json(const Config& json);

/// A hash that is equal for graphs of the same ops over the same names and shapes of weights.
std::string fingerprint(const Graph& graph);

}  // namespace overpaint

#pragma once

#include "base/config.h"
#include "graph/graph.h"

namespace overpaint {

constexpr size_t kMaxGraphNodes = 20'000;

/// Text encoders' ops have no saved form, as their graphs are never saved.
Json graph_to_json(const Graph& graph);

/// Throws InputError unless it is a graph that is safe to run: every op's arguments are in range,
/// and its shape follows from its inputs'.
Graph graph_from_json(const Config& json);

/// Equal for graphs of the same ops over the same names and shapes of weights.
std::string fingerprint(const Graph& graph);

}  // namespace overpaint

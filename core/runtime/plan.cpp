#include "runtime/plan.h"

#include <algorithm>

#include "backend/backend.h"
#include "graph/rewrites.h"
#include "runtime/arena_layout.h"

namespace overpaint {
namespace {

bool is_steady(const Node& node, const Plan& plan) {
  if (const auto* input = node.as<op::Input>()) return input->steady;
  return std::ranges::all_of(node.inputs, [&](NodeId id) { return plan.entries[id].hoisted; });
}

/// For each value, the last node that reads it; one past the end for an output.
std::vector<NodeId> last_readers(const Graph& graph) {
  std::vector<NodeId> last(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    last[id] = id;
    for (const NodeId input : graph.nodes[id].inputs) last[input] = id;
  }
  for (const auto& [name, id] : graph.outputs) last[id] = graph.nodes.size();
  return last;
}

}  // namespace

Plan compile(Graph graph, const Backend& backend) {
  const Target& target = backend.target();
  Plan plan{target.eager ? std::move(graph) : fuse(std::move(graph)), {}};
  const std::vector<Node>& nodes = plan.graph.nodes;
  const std::vector<NodeId> last = last_readers(plan.graph);
  const int64_t element_bytes = target.precision == Precision::Fp32 ? 4 : 2;

  plan.entries.resize(nodes.size());
  std::vector<Lifetime> lifetimes(nodes.size());
  for (NodeId id = 0; id < nodes.size(); ++id) {
    Plan::Entry& entry = plan.entries[id];
    entry.kernel = backend.choose(nodes[id]);
    entry.hoisted = !target.eager && is_steady(nodes[id], plan);
    if (entry.hoisted || last[id] == nodes.size()) continue;
    plan.entries[last[id]].releases.push_back(id);
    if (entry.kernel != kReferenceKernel) {
      lifetimes[id] = {nodes[id].shape.elements() * element_bytes, id, last[id]};
    }
  }

  const ArenaLayout layout = lay_out_arena(lifetimes);
  for (NodeId id = 0; id < nodes.size(); ++id) {
    if (lifetimes[id].bytes > 0) plan.entries[id].offset = layout.offsets[id];
  }
  plan.arena_bytes = layout.bytes;
  return plan;
}

}  // namespace overpaint

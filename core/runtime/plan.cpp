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

int64_t weight_elements(const Graph& graph) {
  int64_t total = 0;
  for (const Weight& weight : graph.weights()) total += c10::multiply_integers(weight.shape);
  for (const Node& node : graph.nodes) {
    // Four windows of 2x2 take the place of one of 3x3.
    const auto* conv = node.as<op::Conv>();
    if (conv && conv->upsample) total += conv->weight.shape[0] * conv->weight.shape[1] * 7;
  }
  return total;
}

/// The most elements that values outside the arena hold at once.
int64_t peak_outside_arena(const Plan& plan) {
  int64_t held = 0;
  int64_t peak = 0;
  const auto own_elements = [&](NodeId id) {
    return plan.entries[id].offset ? 0 : plan.graph.nodes[id].shape.elements();
  };
  for (NodeId id = 0; id < plan.entries.size(); ++id) {
    held += own_elements(id);
    // LibTorch's kernels make copies on the way to their results.
    const bool copies = plan.entries[id].kernel == kReferenceKernel;
    peak = std::max(peak, held + (copies ? 2 * own_elements(id) : 0));
    for (const NodeId finished : plan.entries[id].releases) held -= own_elements(finished);
  }
  return peak;
}

}  // namespace

Plan compile(Graph graph, const Backend& backend) {
  if (!backend.target().eager) graph = fuse(std::move(graph));
  std::vector<std::string> kernels(graph.nodes.size());
  std::ranges::transform(graph.nodes, kernels.begin(),
                         [&](const Node& node) { return backend.choose(node); });
  return arrange(std::move(graph), kernels, backend.target());
}

Plan arrange(Graph graph, const std::vector<std::string>& kernels, const Target& target) {
  Plan plan{std::move(graph), {}};
  const std::vector<Node>& nodes = plan.graph.nodes;
  const std::vector<NodeId> last = last_readers(plan.graph);
  const int64_t element_bytes = target.precision == Precision::Fp32 ? 4 : 2;

  plan.entries.resize(nodes.size());
  std::vector<Lifetime> lifetimes(nodes.size());
  for (NodeId id = 0; id < nodes.size(); ++id) {
    Plan::Entry& entry = plan.entries[id];
    entry.kernel = kernels[id];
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
  plan.working_bytes = layout.bytes + peak_outside_arena(plan) * element_bytes;
  plan.weight_bytes = weight_elements(plan.graph) * element_bytes;
  return plan;
}

}  // namespace overpaint

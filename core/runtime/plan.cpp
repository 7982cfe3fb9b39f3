#include "runtime/plan.h"

#include <algorithm>
#include <set>

#include "backend/backend.h"
#include "backend/quantised_weight.h"
#include "graph/rewrites.h"
#include "runtime/arena_layout.h"
#include "runtime/tuning.h"

namespace overpaint {
namespace {

bool is_constant(const Node& node, const Plan& plan) {
  if (const auto* input = node.as<op::Input>()) return input->constant;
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

/// The size of a node's weights, without those whose names are in `counted`, which it adds to.
int64_t weight_elements(const Node& node, Device device, std::set<std::string>& counted) {
  int64_t total = 0;
  for (const Weight& weight : node.weights()) {
    if (counted.insert(weight.name).second) total += c10::multiply_integers(weight.shape);
  }
  // On a GPU, four windows of 2x2 take the place of one of 3x3.
  const auto* conv = node.as<op::Conv>();
  return total + (conv && conv->upsample && device == Device::Cuda
                      ? conv->weight.shape[0] * conv->weight.shape[1] * 7
                      : 0);
}

/// True for each hoisted value that a step reads, and that must therefore be cached.
std::vector<bool> cached_values(const Plan& plan) {
  std::vector<bool> cached(plan.entries.size());
  for (NodeId id = 0; id < cached.size(); ++id) {
    if (plan.entries[id].hoisted) continue;
    for (const NodeId input : plan.graph.nodes[id].inputs)
      cached[input] = plan.entries[input].hoisted;
  }
  return cached;
}

/// The most elements that values outside the arena hold at once.
int64_t peak_outside_arena(const Plan& plan, Device device) {
  int64_t held = 0;
  int64_t peak = 0;
  const auto own_elements = [&](NodeId id) {
    return plan.entries[id].offset ? 0 : plan.graph.nodes[id].shape.elements();
  };
  for (const bool hoisted : {true, false}) {
    for (NodeId id = 0; id < plan.entries.size(); ++id) {
      if (plan.entries[id].hoisted != hoisted) continue;
      held += own_elements(id);
      // LibTorch's kernels make copies on the way to their results, and cuDNN needs a workspace.
      const bool copies = allocates_result(plan.entries[id].kernel) || device == Device::Cuda;
      peak = std::max(peak, held + (copies ? 2 * plan.graph.nodes[id].shape.elements() : 0));
      for (const NodeId finished : plan.entries[id].releases) held -= own_elements(finished);
    }
  }
  return peak;
}

/// Where a value lies: from a channel on, in the memory of the value `buffer`.
struct Home {
  NodeId buffer;
  int64_t channel = 0;
};

/// Lets the convolutions of a dense block write into the concatenation that the later ones read.
std::vector<Home> find_homes(const Plan& plan, Device device) {
  const std::vector<Node>& nodes = plan.graph.nodes;
  std::vector<Home> homes(nodes.size());
  std::vector<bool> may_be_view(nodes.size());
  for (NodeId id = 0; id < nodes.size(); ++id) {
    homes[id] = {id};
    const bool is_able = takes_views(nodes[id], plan.entries[id].kernel, device);
    // Kernels address bf16 in pairs.
    may_be_view[id] = is_able && !plan.entries[id].hoisted && nodes[id].shape.channels % 2 == 0;
    for (const NodeId input : nodes[id].inputs) may_be_view[input] = may_be_view[input] && is_able;
  }
  for (const auto& [name, id] : plan.graph.outputs) may_be_view[id] = false;

  for (NodeId id = nodes.size(); id-- > 0;) {
    if (!nodes[id].as<op::Concat>() || !may_be_view[id]) continue;
    Home next = homes[id];
    for (const NodeId input : nodes[id].inputs) {
      if (may_be_view[input] && homes[input].buffer == input) homes[input] = next;
      next.channel += nodes[input].shape.channels;
    }
  }
  return homes;
}

/// Gives each value that has a lifetime its place in the arena.
void place_in_arena(Plan& plan, std::vector<Lifetime> lifetimes, Device device,
                    int64_t element_bytes) {
  const std::vector<Home> homes = find_homes(plan, device);
  for (NodeId id = 0; id < homes.size(); ++id) {
    if (homes[id].buffer == id) continue;
    Lifetime& whole = lifetimes[homes[id].buffer];
    const Lifetime part = std::exchange(lifetimes[id], {});
    whole = {whole.bytes, std::min(whole.first, part.first), std::max(whole.last, part.last)};
  }
  const ArenaLayout layout = lay_out_arena(lifetimes);
  for (NodeId id = 0; id < homes.size(); ++id) {
    const auto [buffer, channel] = homes[id];
    if (lifetimes[buffer].bytes == 0) continue;
    plan.entries[id].offset = layout.offsets[buffer] + channel * element_bytes;
    plan.entries[id].pixel_stride = plan.graph.nodes[buffer].shape.channels;
  }
  plan.arena_bytes = layout.bytes;
}

}  // namespace

Graph rewrite_for(const Target& target, Graph graph) {
  if (target.eager) return graph;
  graph = fuse(std::move(graph));
  // A CPU's products gain nothing from being larger.
  return target.device == Device::Cuda ? stack_projections(std::move(graph)) : graph;
}

Plan compile(Graph graph, const Backend& backend, const Tuning* tuning) {
  graph = rewrite_for(backend.target(), std::move(graph));
  std::vector<std::string> kernels(graph.nodes.size());
  std::ranges::transform(graph.nodes, kernels.begin(), [&](const Node& node) {
    const Tuning::Record* record = tuning ? tuning->find(graph, node, backend) : nullptr;
    return record ? record->kernel : backend.choose(node);
  });
  return arrange(std::move(graph), kernels, backend.target());
}

Plan arrange(Graph graph, const std::vector<std::string>& kernels, const Target& target) {
  Plan plan{std::move(graph), {}};
  const std::vector<Node>& nodes = plan.graph.nodes;
  const std::vector<NodeId> last = last_readers(plan.graph);
  const int64_t element_bytes = has_fp32_values(target.precision) ? 4 : 2;

  plan.entries.resize(nodes.size());
  for (NodeId id = 0; id < nodes.size(); ++id) {
    plan.entries[id].kernel = kernels[id];
    plan.entries[id].hoisted = !target.eager && is_constant(nodes[id], plan);
  }
  const std::vector<bool> cached = cached_values(plan);
  std::vector<Lifetime> lifetimes(nodes.size());
  for (NodeId id = 0; id < nodes.size(); ++id) {
    if (cached[id] || last[id] == nodes.size()) continue;
    plan.entries[last[id]].releases.push_back(id);
    if (!plan.entries[id].hoisted && !allocates_result(kernels[id])) {
      lifetimes[id] = {nodes[id].shape.elements() * element_bytes, id, last[id]};
    }
  }

  place_in_arena(plan, std::move(lifetimes), target.device, element_bytes);
  plan.working_bytes = plan.arena_bytes + peak_outside_arena(plan, target.device) * element_bytes;
  std::set<std::string> counted;
  for (NodeId id = 0; id < nodes.size(); ++id) {
    const bool integers = target.precision == Precision::Int16 && nodes[id].as<op::Conv>() &&
                          kernels[id] != kReferenceKernel;
    const int64_t bytes =
        weight_elements(nodes[id], target.device, counted) * (integers ? 2 : element_bytes);
    plan.entries[id].weight_bytes = bytes;
    plan.weight_bytes += bytes;
    plan.op_weight_bytes = std::max(plan.op_weight_bytes, bytes);
  }
  return plan;
}

int64_t weight_bytes(const Plan& plan, const WeightSource& source, const Target& target) {
  const int64_t element_bytes = has_fp32_values(target.precision) ? 4 : 2;
  int64_t total = 0;
  int64_t widened = 0;
  for (NodeId id = 0; id < plan.entries.size(); ++id) {
    const int64_t whole = plan.entries[id].weight_bytes;
    const std::optional<int64_t> stored =
        whole > 0 ? quantised_bytes(plan.graph.nodes[id], source, element_bytes) : std::nullopt;
    total += stored.value_or(whole);
    if (stored && target.device == Device::Cuda) widened = std::max(widened, whole);
  }
  return total + widened;
}

}  // namespace overpaint

#include "graph/rewrites.h"

#include <algorithm>

namespace overpaint {
namespace {

/// A fused op replaces the later of the two nodes, where all of its inputs exist. The earlier node
/// then has no reader, and `prune` drops it.
class Fuser {
 public:
  explicit Fuser(Graph& graph) : graph_(graph), readers_(graph.nodes.size()) {
    for (const Node& node : graph.nodes) {
      for (const NodeId input : node.inputs) ++readers_[input];
    }
    for (const auto& [name, id] : graph.outputs) ++readers_[id];
  }

  void fuse(Node& node) const {
    if (node.as<op::Conv>()) {
      absorb_upsampling(node);
    } else if (const auto* activate = node.as<op::Activate>()) {
      fold_activation(node, activate->activation);
    } else if (node.as<op::Add>()) {
      fold_addition(node);
    } else if (node.as<op::Gate>()) {
      fold_gate(node);
    }
  }

  void stack_projections(Node& attention) const {
    if (!attention.as<op::Attention>() || attention.inputs.size() != 3) return;
    const NodeId last = std::ranges::max(attention.inputs);
    Node& stacked = graph_.nodes[last];
    std::vector<Weight> weights;
    std::vector<Weight> biases;
    for (const NodeId id : attention.inputs) {
      const auto* layer = fusable_producer<op::Conv>(id);
      if (!layer || layer->kernel != 1 || layer->activation != Activation::None ||
          graph_.nodes[id].inputs != stacked.inputs) {
        return;
      }
      weights.push_back(layer->weight);
      if (layer->bias) biases.push_back(*layer->bias);
    }
    if (!biases.empty() && biases.size() != weights.size()) return;
    auto& layer = std::get<op::Conv>(stacked.op);
    layer.weight = Weight::stack(weights);
    if (layer.bias) layer.bias = Weight::stack(biases);
    stacked.shape.channels *= 3;
    attention.inputs = {last};
  }

 private:
  /// The op that makes `id`, if it is of that kind and has no other reader.
  template <class Kind>
  const Kind* fusable_producer(NodeId id) const {
    const Node& node = graph_.nodes[id];
    return readers_[id] == 1 && node.inputs.size() == 1 ? node.as<Kind>() : nullptr;
  }

  void absorb_upsampling(Node& node) const {
    auto& conv = std::get<op::Conv>(node.op);
    if (!fusable_producer<op::Upsample>(node.inputs[0])) return;
    const NodeId small = graph_.nodes[node.inputs[0]].inputs[0];
    const Shape& shape = graph_.nodes[small].shape;
    if (conv.is_same_3x3() && node.shape.height == 2 * shape.height &&
        node.shape.width == 2 * shape.width) {
      conv.upsample = true;
      node.inputs[0] = small;
    }
  }

  void fold_activation(Node& node, Activation activation) const {
    const NodeId source = node.inputs[0];
    if (const auto* conv = fusable_producer<op::Conv>(source);
        conv && conv->activation == Activation::None) {
      const std::vector<NodeId> slopes(node.inputs.begin() + 1, node.inputs.end());
      replace_with(node, source);
      std::get<op::Conv>(node.op).activation = activation;
      std::ranges::copy(slopes, std::back_inserter(node.inputs));
    } else if (const auto* norm = fusable_producer<op::GroupNorm>(source);
               norm && !norm->silu && activation == Activation::Silu) {
      replace_with(node, source);
      std::get<op::GroupNorm>(node.op).silu = true;
    } else if (const auto* rms = fusable_producer<op::RmsNorm>(source);
               rms && !rms->silu && activation == Activation::Silu) {
      replace_with(node, source);
      std::get<op::RmsNorm>(node.op).silu = true;
    }
  }

  void fold_addition(Node& node) const {
    for (const size_t side : {0, 1}) {
      const NodeId source = node.inputs[side];
      const NodeId addend = node.inputs[1 - side];
      if (fusable_producer<op::Conv>(source) && graph_.nodes[source].shape == node.shape) {
        replace_with(node, source);
        node.inputs.push_back(addend);
        return;
      }
    }
  }

  void fold_gate(Node& node) const {
    if (node.inputs.size() < 3) return;
    const NodeId gate = node.inputs[1];
    const NodeId residual = node.inputs[2];
    const auto* conv = fusable_producer<op::Conv>(node.inputs[0]);
    if (!conv || !conv->is_linear() || graph_.nodes[gate].shape.pixels() > 1) return;
    replace_with(node, node.inputs[0]);
    node.inputs.insert(node.inputs.end(), {residual, gate});
  }

  void replace_with(Node& node, NodeId source) const {
    const Shape shape = node.shape;
    node = graph_.nodes[source];
    node.shape = shape;
  }

  Graph& graph_;
  std::vector<int> readers_;
};

}  // namespace

Graph fuse(Graph graph) {
  const Fuser fuser(graph);
  for (Node& node : graph.nodes) fuser.fuse(node);
  return prune(graph);
}

Graph stack_projections(Graph graph) {
  const Fuser fuser(graph);
  for (Node& node : graph.nodes) fuser.stack_projections(node);
  return prune(graph);
}

Graph prune(const Graph& graph) {
  std::vector<bool> needed(graph.nodes.size());
  for (const auto& [name, id] : graph.outputs) needed[id] = true;
  for (NodeId id = graph.nodes.size(); id-- > 0;) {
    if (!needed[id]) continue;
    for (const NodeId input : graph.nodes[id].inputs) needed[input] = true;
  }

  Graph pruned;
  std::vector<NodeId> new_ids(graph.nodes.size());
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (!needed[id]) continue;
    new_ids[id] = pruned.nodes.size();
    for (NodeId& input : pruned.nodes.emplace_back(graph.nodes[id]).inputs) input = new_ids[input];
  }
  for (const auto& [name, id] : graph.outputs) pruned.outputs[name] = new_ids[id];
  return pruned;
}

}  // namespace overpaint

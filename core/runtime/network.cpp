#include "runtime/network.h"

#include <algorithm>

#include "base/errors.h"

namespace overpaint {

Network::Network(std::shared_ptr<const Plan> plan, const Backend& backend, PackedWeights& weights,
                 Arena& arena, const std::stop_token& stop)
    : plan_(std::move(plan)),
      options_(tensor_options(backend.target())),
      arena_(arena),
      values_(plan_->entries.size()) {
  for (NodeId id = 0; id < plan_->entries.size(); ++id) {
    throw_if_cancelled(stop);
    kernels_.push_back(backend.bind(plan_->graph.nodes[id], plan_->entries[id].kernel, weights));
  }
}

Tensors Network::run(const Tensors& inputs, const std::stop_token& stop, NormStatistics* shared) {
  const bool refresh = steady_inputs_changed(inputs);
  last_inputs_.clear();
  const at::Tensor arena = arena_.reserve(plan_->arena_bytes, options_);
  try {
    for (NodeId id = 0; id < values_.size(); ++id) {
      const Node& node = plan_->graph.nodes[id];
      if (plan_->entries[id].hoisted && !refresh) continue;
      if (node.as<op::Input>()) {
        values_[id] = take_input(node, inputs);
      } else {
        compute(id, arena, stop, shared);
      }
      for (const NodeId finished : plan_->entries[id].releases) values_[finished].reset();
    }
  } catch (...) {
    // Views of the arena would keep it alive after it has been replaced by a larger one.
    std::ranges::fill(values_, at::Tensor());
    throw;
  }
  for (const Node& node : plan_->graph.nodes) {
    const auto* input = node.as<op::Input>();
    if (input && input->steady) last_inputs_[input->name] = inputs.at(input->name);
  }

  Tensors outputs;
  for (const auto& [name, id] : plan_->graph.outputs) {
    outputs[name] = values_[id].to(at::kCPU, at::kFloat);
  }
  for (const auto& [name, id] : plan_->graph.outputs) {
    if (!plan_->entries[id].hoisted) values_[id].reset();
  }
  return outputs;
}

bool Network::steady_inputs_changed(const Tensors& inputs) const {
  return std::ranges::any_of(plan_->graph.nodes, [&](const Node& node) {
    const auto* input = node.as<op::Input>();
    if (!input || !input->steady) return false;
    const auto last = last_inputs_.find(input->name);
    return last == last_inputs_.end() || !last->second.is_same(inputs.at(input->name));
  });
}

at::Tensor Network::take_input(const Node& node, const Tensors& inputs) const {
  const auto& input = std::get<op::Input>(node.op);
  const at::Tensor& given = inputs.at(input.name);
  if (given.sizes() != at::IntArrayRef(node.shape.sizes())) {
    throw Error("The network's input ", input.name, " should have the shape [",
                join(node.shape.sizes()), "], not [", join(given.sizes()), "].");
  }
  return given.to(input.exact ? options_.dtype(at::kFloat) : options_).contiguous();
}

void Network::compute(NodeId id, const at::Tensor& arena, const std::stop_token& stop,
                      NormStatistics* shared) {
  const Node& node = plan_->graph.nodes[id];
  const Plan::Entry& entry = plan_->entries[id];
  if (entry.offset) {
    values_[id] = arena.narrow(0, *entry.offset / arena.element_size(), node.shape.elements())
                      .view(node.shape.sizes());
  } else if (entry.kernel != kReferenceKernel) {
    values_[id] = allocate(node.shape.sizes(), options_);
  }
  std::vector<at::Tensor> operands(node.inputs.size());
  std::ranges::transform(node.inputs, operands.begin(),
                         [&](NodeId input) { return values_[input]; });
  kernels_[id]({operands, values_[id], stop, shared ? &(*shared)[id] : nullptr});
  throw_if_cancelled(stop);
}

}  // namespace overpaint

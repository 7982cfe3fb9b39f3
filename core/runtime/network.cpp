#include "runtime/network.h"

#include <algorithm>

#include "backend/gpu.h"
#include "base/errors.h"

namespace overpaint {
namespace {

bool is_constant_input(const Node& node) {
  const auto* input = node.as<op::Input>();
  return input && input->constant;
}

}  // namespace

Network::Network(std::shared_ptr<const Plan> plan, const Backend& backend, PackedWeights& weights,
                 Arena& arena, const std::stop_token& stop)
    : plan_(std::move(plan)),
      backend_(backend),
      weights_(weights),
      arena_(arena),
      options_(tensor_options(backend.target())),
      hoisted_(plan_->entries.size()),
      // Only a network that is run step after step has a constant input.
      worth_recording_(backend.recorder() && !weights.are_streamed() &&
                       std::ranges::any_of(plan_->graph.nodes, is_constant_input)) {
  for (NodeId id = 0; id < plan_->entries.size(); ++id) {
    throw_if_cancelled(stop);
    Kernel kernel;
    if (!weights.keeps_nothing())
      kernel = backend.bind(plan_->graph.nodes[id], plan_->entries[id].kernel, weights);
    kernels_.push_back(weights.are_streamed() ? nullptr : std::move(kernel));
  }
}

Tensors Network::run(const Tensors& inputs, const std::stop_token& stop, NormStatistics* shared) {
  Tensors outputs = queue(inputs, stop, shared);
  for (auto& [name, output] : outputs) output = output.cpu();
  return outputs;
}

Tensors Network::queue(const Tensors& inputs, const std::stop_token& stop, NormStatistics* shared) {
  throw_if_cancelled(stop);
  const void* arena = arena_.reserve(plan_->arena_bytes, options_).const_data_ptr();
  if (std::exchange(recorded_arena_, arena) != arena) recording_.reset();
  if (constant_inputs_changed(inputs)) compute_hoisted(inputs, stop);
  if (recording_ && !shared) return recording_->replay(inputs);
  Tensors outputs = compute_rest(hoisted_, inputs, stop, shared);
  if (worth_recording_ && !shared) record(inputs, outputs);
  return outputs;
}

bool Network::constant_inputs_changed(const Tensors& inputs) const {
  return !last_inputs_ || std::ranges::any_of(*last_inputs_, [&](const auto& last) {
    return !last.second.is_set_to(inputs.at(last.first));
  });
}

void Network::compute_hoisted(const Tensors& inputs, const std::stop_token& stop) {
  last_inputs_.reset();
  // The old values are freed first, unless a CUDA graph reads them.
  if (!recording_) hoisted_ = Values(hoisted_.size());
  Values values(hoisted_.size());
  Tensors used;
  for (NodeId id = 0; id < values.size(); ++id) {
    if (!plan_->entries[id].hoisted) continue;
    values[id] = compute(id, values, inputs, stop, nullptr);
    // A CUDA graph reads the hoisted values at their old addresses.
    if (hoisted_[id].defined()) values[id] = hoisted_[id].copy_(values[id]);
    for (const NodeId finished : plan_->entries[id].releases) values[finished].reset();
    if (const auto* input = plan_->graph.nodes[id].as<op::Input>()) {
      used[input->name] = inputs.at(input->name);
    }
  }
  hoisted_ = std::move(values);
  last_inputs_ = std::move(used);
}

Tensors Network::compute_rest(Values values, const Tensors& inputs, const std::stop_token& stop,
                              NormStatistics* shared) {
  for (NodeId id = 0; id < values.size(); ++id) {
    if (plan_->entries[id].hoisted) continue;
    values[id] = compute(id, values, inputs, stop, shared);
    for (const NodeId finished : plan_->entries[id].releases) values[finished].reset();
  }
  Tensors outputs;
  for (const auto& [name, id] : plan_->graph.outputs) {
    // A hoisted output is copied, since neither the caller nor a CUDA graph may change the cache.
    outputs[name] = values[id].to(at::kFloat, false, /*copy=*/plan_->entries[id].hoisted);
  }
  return outputs;
}

at::Tensor Network::compute(NodeId id, const Values& values, const Tensors& inputs,
                            const std::stop_token& stop, NormStatistics* shared) {
  const Node& node = plan_->graph.nodes[id];
  if (node.as<op::Input>()) return copy_input(node, inputs);
  const Plan::Entry& entry = plan_->entries[id];
  at::Tensor output;
  if (entry.offset) {
    const at::Tensor arena = arena_.reserve(plan_->arena_bytes, options_);
    const int64_t pixel = entry.pixel_stride;
    output = arena.as_strided(node.shape.sizes(),
                              {node.shape.pixels() * pixel, node.shape.width * pixel, pixel, 1},
                              arena.storage_offset() + *entry.offset / arena.element_size());
  } else if (!allocates_result(entry.kernel)) {
    output = allocate(node.shape.sizes(), options_);
  }
  Values operands(node.inputs.size());
  std::ranges::transform(node.inputs, operands.begin(),
                         [&](NodeId input) { return values[input]; });
  run_kernel(id, {operands, output, stop, shared ? &(*shared)[id] : nullptr});
  throw_if_cancelled(stop);
  return output;
}

/// A kernel's check cannot try every shape, so a GPU kernel that fails here is replaced.
void Network::run_kernel(NodeId id, const KernelCall& call) {
  const Node& node = plan_->graph.nodes[id];
  std::string_view name = plan_->entries[id].kernel;
  if (replaced_.contains(id)) name = kReferenceKernel;
  try {
    if (kernels_[id]) return kernels_[id](call);
    return backend_.bind(node, name, weights_)(call);
  } catch (const std::exception& error) {
    Gpu* card = backend_.recorder();
    if (!card || name == kReferenceKernel || is_out_of_memory(error) || !card->finish_work()) throw;
    backend_.report_fallback(str("The kernel ", base_name_of(name), " fails at this size (",
                                 explain(error), "), so a slower one is used instead."));
  }
  replaced_.insert(id);
  if (kernels_[id]) kernels_[id] = backend_.bind(node, kReferenceKernel, weights_);
  run_kernel(id, call);
}

/// Inputs are copied, because hoisted values and a CUDA graph's inputs are later overwritten.
at::Tensor Network::copy_input(const Node& node, const Tensors& inputs) const {
  const auto& input = std::get<op::Input>(node.op);
  const at::Tensor& given = inputs.at(input.name);
  if (given.sizes() != at::IntArrayRef(node.shape.sizes())) {
    throw Error("The network's input ", input.name, " should have the shape [",
                join(node.shape.sizes()), "], not [", join(given.sizes()), "].");
  }
  return allocate(given.sizes(), input.exact ? options_.dtype(at::kFloat) : options_).copy_(given);
}

void Network::record(const Tensors& inputs, const Tensors& expected) {
  Tensors buffers;
  for (const Node& node : plan_->graph.nodes) {
    const auto* input = node.as<op::Input>();
    if (input && !input->constant) buffers[input->name] = copy_input(node, inputs);
  }
  const auto step = [this, hoisted = hoisted_](const Tensors& given) {
    return compute_rest(hoisted, given, {}, nullptr);
  };
  recording_ = Recording::make(backend_, step, buffers, expected);
  worth_recording_ = recording_.has_value();
}

}  // namespace overpaint

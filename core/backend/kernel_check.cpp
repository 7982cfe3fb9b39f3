#include "backend/kernel_check.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>

#include "backend/reference/reference.h"
#include "base/numbers.h"
#include "graph/builder.h"
#include "graph/rewrites.h"
#include "weights/lora_delta.h"
#include "weights/quantised.h"

namespace overpaint {
namespace {

Value transformer_trial(const Builder& net, int64_t width) {
  // There are two heads of queries, and one of keys.
  const int head_width = static_cast<int>(round_up(width / 2, 2));
  const int64_t channels = int64_t{2} * head_width;
  const Value picture = net.input({"picture"}, {1, 5, 7, channels});
  const Value rotations = net.input({.name = "rotations", .exact = true}, {1, 1, 35, channels});
  const Value visible_keys = net.input({.name = "visible_keys", .exact = true}, {1, 1, 35, 1});
  const std::vector<Value> modulation =
      net.chunk(net.input({"modulation"}, {.channels = 2 * channels}), 2);

  Value x = net.emit(op::AdaLayerNorm{1e-6}, {picture, modulation[0], modulation[1]});
  const Value queries =
      net.emit(op::QkNorm{net.weight("norm_q", {head_width}), head_width}, {x, rotations});
  const Value keys = net.swiglu(x, head_width, "gate", "up");
  x = net.emit(op::MaskedAttention{2}, {queries, keys, keys, visible_keys});
  x = net.add_gated(picture, (net / "to_out").linear(x, channels), modulation[0]);
  x = net.add_gated(picture, (net / "norm").rms_norm(x, 1e-6), modulation[1]);
  return net.join_tokens(x, modulation[0]);
}

/// Noise, or for an attention's mask, counts that hide up to an eighth of the keys.
at::Tensor trial_input(const Graph& graph, const Node& node, size_t index,
                       const at::Generator& generator) {
  const std::vector<int64_t> sizes = graph.nodes[node.inputs[index]].shape.sizes();
  if (!node.as<op::MaskedAttention>() || index != node.info().exact_input)
    return at::randn(sizes, generator).add_(0.5);
  const int64_t keys = graph.nodes[node.inputs[1]].shape.pixels();
  return at::randint(keys - keys / 8, keys + 1, sizes, generator, at::kFloat);
}

}  // namespace

double relative_error(const at::Tensor& actual, const at::Tensor& expected) {
  const at::Tensor truth = expected.to(at::kCPU, at::kFloat);
  const auto error = actual.to(truth).sub(truth).norm().div(truth.norm()).item<double>();
  return std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
}

Graph trial_graph(int64_t first_width, int64_t second_width) {
  Graph graph;
  const Builder net(graph);
  Value x = (net / "conv").conv(net.input({"x"}, {2, 5, 7, 3}), first_width);
  x = net.silu((net / "group_norm").group_norm(x, 3, 1e-5));
  x = (net / "upsampler").conv(net.upsample(x, 10, 14), second_width);
  const Value h = (net / "layer_norm").layer_norm(net.concat(x, x), 1e-5);
  const Value gated = net.activate((net / "gate").linear(h, 2 * second_width), Activation::Geglu);
  const Value mixed = net.attention(net.add(gated, x), x, x, {.heads = 2});
  x = net.add((net / "projection").linear(mixed, second_width), x);
  net.output("tokens", transformer_trial(net / "transformer", second_width));
  net.output("y", (net / "downsampler").conv(x, first_width, {.stride = 2, .padding_before = 0}));
  return fuse(graph);
}

Graph transformer_trial_graph(int64_t width) {
  Graph graph;
  const Builder net(graph);
  net.output("tokens", transformer_trial(net, width));
  return graph;
}

std::pair<Graph, WeightSource> quantised_trial(const QuantisedRows& like) {
  constexpr int64_t kRows = 70;
  constexpr int64_t kColumns = int64_t{2} * kMaxBlockValues;
  constexpr int64_t kRank = 4;
  Graph graph;
  const Builder net(graph);
  net.output("y", net.linear(net.input({"x"}, {1, 1, 35, kColumns}), kRows));
  WeightSource weights = seeded_weights(graph.weights(), 1);
  StoredTensor& weight = weights.tensors["weight"] =
      seeded_quantised({like.format, kRows, kColumns, like.rotation}, 1);
  LoraLayer lora;
  lora.parts = seeded_weights({{"up", {kRows, kRank}}, {"down", {kRank, kColumns}}}, 1).tensors;
  weight.read.quantised = with_side_branch(weight, lora, 1);
  return {graph, weights};
}

KernelTrial::KernelTrial(const Graph& graph, const Node& node, const Target& target)
    : KernelTrial(graph, node, target, seeded_weights(graph.weights(), 1)) {}

KernelTrial::KernelTrial(const Graph& graph, const Node& node, const Target& target,
                         WeightSource weights)
    : weights_(std::move(weights), target.device),
      output_(at::empty(node.shape.sizes(), tensor_options(target))) {
  const at::Generator generator = at::detail::createCPUGenerator(1);
  std::vector<at::Tensor> fp32_inputs;
  for (size_t index = 0; index < node.inputs.size(); ++index) {
    const at::ScalarType type =
        index == node.info().exact_input ? at::kFloat : output_.scalar_type();
    inputs_.push_back(trial_input(graph, node, index, generator).to(output_.device(), type));
    fp32_inputs.push_back(inputs_.back().to(at::kCPU, at::kFloat));
  }
  PackedWeights fp32_weights(weights_.source());
  reference_kernel(node, at::kFloat, fp32_weights)({fp32_inputs, expected_, {}});
}

double KernelTrial::error_of(const Kernel& kernel) {
  output_ = at::full(output_.sizes(), NAN, output_.options());
  run(kernel);
  return relative_error(output_, expected_);
}

}  // namespace overpaint

#include "backend/kernel_check.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/randn.h>

#include "backend/reference/reference.h"
#include "graph/builder.h"
#include "graph/rewrites.h"

namespace overpaint {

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
  net.output("y", (net / "downsampler").conv(x, first_width, {.stride = 2, .padding_before = 0}));
  return fuse(graph);
}

KernelTrial::KernelTrial(const Graph& graph, const Node& node, const Target& target)
    : weights_(seeded_weights(graph.weights(), 1), target.device),
      output_(at::empty(node.shape.sizes(), tensor_options(target))) {
  const at::Generator generator = at::detail::createCPUGenerator(1);
  std::vector<at::Tensor> fp32_inputs;
  for (const NodeId input : node.inputs) {
    const at::Tensor noise = at::randn(graph.nodes[input].shape.sizes(), generator).add_(0.5);
    inputs_.push_back(noise.to(output_.options()));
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

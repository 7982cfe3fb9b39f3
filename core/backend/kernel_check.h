#pragma once

#include "backend/backend.h"
#include "weights/block_formats.h"

namespace overpaint {

/// The norm of the difference over the norm of `expected`; infinite if `actual` is not finite.
double relative_error(const at::Tensor& actual, const at::Tensor& expected);

/// A small fused graph with every op that has a fast kernel. By default its widths are awkward.
Graph trial_graph(int64_t first_width = 36, int64_t second_width = 34);

/// The part of `trial_graph` that has the ops of flow transformers.
Graph transformer_trial_graph(int64_t width);

/// A graph of one linear layer, and a weight for it in the format and rotation of `like`, with a
/// side branch.
std::pair<Graph, WeightSource> quantised_trial(const QuantisedRows& like);

/// Seeded inputs and weights for one node, and the reference's result for them in fp32.
class KernelTrial {
 public:
  KernelTrial(const Graph& graph, const Node& node, const Target& target);
  KernelTrial(const Graph& graph, const Node& node, const Target& target, WeightSource weights);

  PackedWeights& weights() { return weights_; }
  void run(const Kernel& kernel) { kernel({inputs_, output_, {}}); }
  double error_of(const Kernel& kernel);

 private:
  PackedWeights weights_;
  std::vector<at::Tensor> inputs_;
  at::Tensor output_;
  at::Tensor expected_;
};

}  // namespace overpaint

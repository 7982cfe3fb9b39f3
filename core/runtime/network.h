#pragma once

#include "backend/arena.h"
#include "backend/backend.h"
#include "runtime/plan.h"

namespace overpaint {

using Tensors = std::map<std::string, at::Tensor>;

/// What each group norm measured in the first run that was given this, for later runs to use too.
using NormStatistics = std::map<NodeId, at::Tensor>;

/// A plan bound to its weights. The back end and the arena must outlive it.
class Network {
 public:
  Network(std::shared_ptr<const Plan> plan, const Backend& backend, PackedWeights& weights,
          Arena& arena, const std::stop_token& stop);

  /// Inputs are NHWC tensors of any kind, of which those that the graph lacks are ignored. A
  /// steady one counts as unchanged while it is the same tensor. Outputs are fp32, on the CPU.
  Tensors run(const Tensors& inputs, const std::stop_token& stop, NormStatistics* shared = nullptr);

  const Plan& plan() const { return *plan_; }

 private:
  bool steady_inputs_changed(const Tensors& inputs) const;
  at::Tensor take_input(const Node& node, const Tensors& inputs) const;
  void compute(NodeId id, const at::Tensor& arena, const std::stop_token& stop,
               NormStatistics* shared);

  std::shared_ptr<const Plan> plan_;
  at::TensorOptions options_;
  Arena& arena_;
  std::vector<Kernel> kernels_;
  std::vector<at::Tensor> values_;
  /// The steady ones of the last run that finished.
  Tensors last_inputs_;
};

}  // namespace overpaint

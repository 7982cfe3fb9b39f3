#pragma once

#include <optional>
#include <set>

#include "backend/arena.h"
#include "backend/backend.h"
#include "runtime/plan.h"
#include "runtime/recording.h"

namespace overpaint {

/// Each group norm's mean and variance. The first run fills this in, and later runs reuse it.
using NormStatistics = std::map<NodeId, at::Tensor>;

/// A plan bound to its weights. The back end, the weights and the arena must outlive it.
/// Several networks may take turns on one arena, since only a run's intermediate values are in it.
class Network {
 public:
  Network(std::shared_ptr<const Plan> plan, const Backend& backend, PackedWeights& weights,
          Arena& arena, const std::stop_token& stop);

  /// Inputs are NHWC tensors of any type, and those that the graph lacks are ignored. A constant
  /// input counts as unchanged while it is the same view of the same memory. Outputs are fp32, on
  /// the CPU.
  Tensors run(const Tensors& inputs, const std::stop_token& stop, NormStatistics* shared = nullptr);
  /// Like `run`, but the outputs stay on the device, so it does not wait for a GPU.
  Tensors queue(const Tensors& inputs, const std::stop_token& stop,
                NormStatistics* shared = nullptr);

  /// Frees the CUDA graph, and the memory that the graph works in. The next run captures another.
  void release_recording() { recording_.reset(); }

  const Plan& plan() const { return *plan_; }

 private:
  using Values = std::vector<at::Tensor>;

  bool constant_inputs_changed(const Tensors& inputs) const;
  void compute_hoisted(const Tensors& inputs, const std::stop_token& stop);
  Tensors compute_rest(Values values, const Tensors& inputs, const std::stop_token& stop,
                       NormStatistics* shared);
  at::Tensor compute(NodeId id, const Values& values, const Tensors& inputs,
                     const std::stop_token& stop, NormStatistics* shared);
  void run_kernel(NodeId id, const KernelCall& call);
  at::Tensor copy_input(const Node& node, const Tensors& inputs) const;
  void record(const Tensors& inputs, const Tensors& expected);

  std::shared_ptr<const Plan> plan_;
  const Backend& backend_;
  PackedWeights& weights_;
  Arena& arena_;
  at::TensorOptions options_;
  /// One for each node. All are empty with streamed weights, when each op is bound as it runs.
  std::vector<Kernel> kernels_;
  /// The nodes whose fast kernel has failed, and that run the reference instead.
  std::set<NodeId> replaced_;
  /// The value of each hoisted node that a step reads, and an undefined tensor for every other
  /// node.
  Values hoisted_;
  /// The constant inputs that the cached values were computed from; unset until they are computed.
  std::optional<Tensors> last_inputs_;

  bool worth_recording_;
  std::optional<Recording> recording_;
  const void* recorded_arena_ = nullptr;
};

}  // namespace overpaint

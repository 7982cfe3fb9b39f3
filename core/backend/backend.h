#pragma once

#include <span>
#include <stop_token>

#include "backend/packed_weights.h"
#include "graph/graph.h"

namespace overpaint {

/// The plain ATen kernel that every op has.
constexpr const char* kReferenceKernel = "reference";

/// True for the kernels that call LibTorch for their result. The others write into a given tensor.
inline bool allocates_result(const std::string& kernel) {
  return kernel == kReferenceKernel || kernel.ends_with("_sdpa");
}

/// True for the kernels that can read and write some of the channels of a wider buffer.
bool takes_views(const Node& node, std::string_view kernel, Device device);

/// A kernel's name without its parameter: "winograd" for "winograd/48".
std::string base_name_of(std::string_view kernel);

/// The versions that a choice of kernel depends on.
std::string library_versions();

class Gpu;

struct KernelCall {
  /// NHWC tensors, which are contiguous unless the kernel `takes_views`.
  std::span<const at::Tensor> inputs;
  at::Tensor& output;
  /// A slow kernel may return early when a stop is requested, leaving the output undefined.
  const std::stop_token& stop;
  /// For a group norm: [batch, groups, mean and variance] as doubles. If the tensor is defined, it
  /// replaces the input's own statistics. Otherwise the kernel stores them in it.
  at::Tensor* statistics = nullptr;
};

/// An attention's queries, keys and values. If they are stacked in one input, these are views.
std::vector<at::Tensor> attention_operands(std::span<const at::Tensor> inputs);

/// Runs one op, and holds that op's packed weights.
using Kernel = std::function<void(const KernelCall&)>;

/// The kernels of one device at one precision. This base class has only the reference kernels.
class Backend {
 public:
  explicit Backend(const Target& target) : target_(target) {}
  virtual ~Backend() = default;

  const Target& target() const { return target_; }

  /// The hardware that kernel choices are valid for, such as "cpu avx2".
  virtual std::string hardware() const { return name_of(target_.device); }

  /// Everything that a kernel's timing depends on: the hardware, the libraries and the threads.
  virtual std::string conditions() const;

  /// Frees the workspace that the kernels keep between calls.
  virtual void release_scratch() const {}

  /// The GPU that can capture these kernels as a CUDA graph, or null.
  virtual Gpu* recorder() const { return nullptr; }

  /// For each fast kernel, what was wrong when it was checked; empty if nothing was.
  const std::map<std::string, std::string>& faults() const { return faults_; }

  /// Records a notice that a fast path failed and was replaced. Duplicates are dropped.
  void report_fallback(const std::string& notice) const;
  const Texts& fallbacks() const { return fallbacks_; }

  /// The fast kernels that suit a node, with the likeliest to be best first.
  virtual Texts candidates(const Node&) const { return {}; }
  /// The first candidate that has passed its check, or else the reference.
  std::string choose(const Node& node) const;
  bool can_run(const Node& node, const std::string& kernel) const;
  /// Packs the node's weights for a kernel. Throws unless that is a candidate or the reference.
  Kernel bind(const Node& node, std::string_view kernel, PackedWeights& weights) const;

 protected:
  /// Checks the default form of each kernel that can run a node of `trial`.
  void check_kernels(const Graph& trial);
  /// Compares a kernel with the reference on this device. A kernel that fails is never chosen, and
  /// is reported as a fallback.
  void check(const Graph& trial, const Node& node, const std::string& kernel);

 private:
  /// Returns an empty function if the node has no such kernel.
  virtual Kernel bind_fast(const Node&, std::string_view, PackedWeights&) const { return {}; }
  bool is_rejected(const std::string& kernel) const;
  /// Checks a kernel once under the name `title`, and returns true if it has passed.
  bool passes(const std::string& title, const std::string& kernel, const Graph& trial,
              const Node& node, const WeightSource& weights) const;
  /// Checks the kernel on each quantised format of the node's weight, when that is first met.
  bool reads_formats(const Node& node, const std::string& kernel, const WeightSource& source) const;

  Target target_;
  mutable std::map<std::string, std::string> faults_;
  mutable Texts fallbacks_;
};

std::unique_ptr<Backend> make_backend(const Target& target);

}  // namespace overpaint

#pragma once

#include <ATen/core/Tensor.h>

#include "backend/target.h"
#include "weights/source.h"

namespace overpaint {

at::TensorOptions tensor_options(const Target& target);

/// An uninitialised tensor. A large one on the CPU goes back to the system when it is freed.
at::Tensor allocate(at::IntArrayRef sizes, const at::TensorOptions& options);

/// A way to lay a weight out for a kernel.
struct Packing {
  /// Equal names mean equal results.
  std::string name;
  /// From the fp32 source to what the kernel reads.
  std::function<at::Tensor(const at::Tensor&)> apply;
};

/// One network's weights in memory. Each is read and packed when a kernel first asks for it, and
/// then serves the graphs of every size.
class PackedWeights {
 public:
  explicit PackedWeights(WeightSource source) : source_(std::move(source)) {}

  at::Tensor get(const Weight& weight, const Packing& packing);

  int64_t bytes() const;

 private:
  WeightSource source_;
  std::map<std::pair<std::string, std::string>, at::Tensor> packed_;
};

}  // namespace overpaint

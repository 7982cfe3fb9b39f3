#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <map>

namespace overpaint {

class Gpu;

using Tensors = std::map<std::string, at::Tensor>;

/// A network's step as one captured CUDA graph.
class Recording {
 public:
  /// Captures `step` on `inputs`, which become its own, and replays it once. Gives nothing, with a
  /// line on standard error, unless that gives what is `expected`.
  static std::optional<Recording> make(Gpu& gpu, const std::function<Tensors(const Tensors&)>& step,
                                       const Tensors& inputs, const Tensors& expected,
                                       double tolerance);

  Tensors replay(const Tensors& inputs) const;

 private:
  Tensors inputs_;
  std::shared_ptr<Tensors> outputs_ = std::make_shared<Tensors>();
  std::function<void()> replay_;
};

}  // namespace overpaint

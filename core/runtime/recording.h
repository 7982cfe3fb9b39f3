#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <map>

namespace overpaint {

class Backend;

using Tensors = std::map<std::string, at::Tensor>;

/// A network's step as one captured CUDA graph.
class Recording {
 public:
  /// Captures `step`, keeps `inputs` as its input buffers, and replays it once. If the result
  /// differs from `expected`, this reports a fallback to the back end and returns nothing.
  static std::optional<Recording> make(const Backend& backend,
                                       const std::function<Tensors(const Tensors&)>& step,
                                       const Tensors& inputs, const Tensors& expected);

  Tensors replay(const Tensors& inputs) const;

 private:
  Tensors inputs_;
  std::shared_ptr<Tensors> outputs_ = std::make_shared<Tensors>();
  std::function<void()> replay_;
};

}  // namespace overpaint

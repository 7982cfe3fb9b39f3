#pragma once

#include <ATen/core/Tensor.h>

#include "graph/graph.h"

namespace overpaint {

/// One picture's stream of Gaussian noise, equal to torch.randn with a CPU generator. It is
/// drawn on the CPU in fp32, so it depends on neither device nor precision.
class Noise {
 public:
  Noise(uint64_t seed, Shape shape);

  at::Tensor draw();

 private:
  at::Generator generator_;
  Shape shape_;
};

}  // namespace overpaint

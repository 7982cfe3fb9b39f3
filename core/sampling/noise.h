#pragma once

#include <ATen/core/Tensor.h>

#include "graph/graph.h"
#include "sampling/schedule.h"

namespace overpaint {

/// Streams of Gaussian noise, one for each picture of a batch at seed + index. They equal
/// torch.randn with a CPU generator or, for A1111, on an NVIDIA card. They are drawn on the CPU in
/// fp32, so they depend on neither device nor precision.
class Noise {
 public:
  Noise(uint64_t seed, Shape shape, Profile profile = Profile::Diffusers);
  at::Tensor draw();

 private:
  uint64_t seed_;
  Shape shape_;
  /// Empty for A1111, whose generator needs only to know which draw it is at.
  std::vector<at::Generator> generators_;
  uint32_t draws_ = 0;
};

}  // namespace overpaint

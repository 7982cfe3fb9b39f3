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
  /// A `seed_step` of 0 gives every picture the same stream.
  Noise(uint64_t seed, Shape shape, Profile profile = Profile::Diffusers, uint64_t seed_step = 1);
  const Shape& shape() const { return shape_; }
  /// With the shape's channels, unless others are asked for.
  at::Tensor draw(std::optional<int64_t> channels = {});

 private:
  uint64_t seed_;
  uint64_t seed_step_;
  Shape shape_;
  /// Empty for A1111, whose generator needs only to know which draw it is at.
  std::vector<at::Generator> generators_;
  uint32_t draws_ = 0;
};

/// Turns `first` towards `second` by that share of the angle, column by column as A1111 does.
at::Tensor mix_noise(const at::Tensor& first, const at::Tensor& second, double share);

}  // namespace overpaint

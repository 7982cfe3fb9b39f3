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
  /// The next noise of the shape, optionally with another number of channels.
  at::Tensor draw(std::optional<int64_t> channels = {});
  /// An independent stream that draws what this one would draw next.
  Noise clone() const;

 private:
  uint64_t seed_;
  uint64_t seed_step_;
  Shape shape_;
  /// Empty for A1111, whose generator needs only to know which draw it is at.
  std::vector<at::Generator> generators_;
  uint32_t draws_ = 0;
};

/// Spherical interpolation from `first` to `second`, column by column as A1111 does.
at::Tensor mix_noise(const at::Tensor& first, const at::Tensor& second, double fraction);

}  // namespace overpaint

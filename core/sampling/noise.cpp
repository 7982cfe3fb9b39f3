#include "sampling/noise.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/randn.h>

namespace overpaint {

Noise::Noise(uint64_t seed, Shape shape)
    : generator_(at::detail::createCPUGenerator(seed)), shape_(shape) {}

at::Tensor Noise::draw() {
  // Other tools fill their tensors in NCHW order.
  return at::randn({shape_.batch, shape_.channels, shape_.height, shape_.width}, generator_)
      .permute({0, 2, 3, 1})
      .contiguous();
}

}  // namespace overpaint

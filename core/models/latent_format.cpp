#include "models/latent_format.h"

#include <ATen/core/Tensor.h>

namespace overpaint {

at::Tensor LatentFormat::normalise(const at::Tensor& latents) const {
  return latents.mul(scaling_factor);
}

at::Tensor LatentFormat::denormalise(const at::Tensor& latents) const {
  return latents.div(scaling_factor);
}

}  // namespace overpaint

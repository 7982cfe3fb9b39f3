#include "models/latent_format.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/tensor.h>

namespace overpaint {

at::Tensor LatentFormat::normalise(const at::Tensor& latents) const {
  if (means.empty()) return latents.mul(scaling_factor);
  return latents.sub(at::tensor(means)).div(at::tensor(deviations)).mul(scaling_factor);
}

at::Tensor LatentFormat::denormalise(const at::Tensor& latents) const {
  if (means.empty()) return latents.div(scaling_factor);
  return latents.div(scaling_factor).mul(at::tensor(deviations)).add(at::tensor(means));
}

}  // namespace overpaint

#pragma once

#include "nets/vae.h"
#include "weights/source.h"

namespace overpaint {

/// A lone VAE file has no config, so its architecture is read from the shapes of its tensors.
VaeConfig infer_vae(const WeightSource& vae);

}  // namespace overpaint

#pragma once

#include "families/stable_diffusion/model.h"
#include "models/model_files.h"

namespace overpaint::stable_diffusion {

/// Reads the configs alone, and does not check that Overpaint runs such a model.
Architecture read_architecture(ModelFiles& files);

StableDiffusion read_diffusers_folder(ModelFiles& files);

}  // namespace overpaint::stable_diffusion

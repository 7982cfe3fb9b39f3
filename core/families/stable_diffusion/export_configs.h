// A model's architecture in the words of diffusers' and transformers' configuration files.
#pragma once

#include "families/stable_diffusion/model.h"

namespace overpaint::stable_diffusion {

/// model_index.json, with no scheduler and no text encoder yet.
Json pipeline_config(const StableDiffusion& model);
Json clip_config(const ClipConfig& clip, bool with_projection);
Json vae_config(const Architecture& architecture);
/// Throws InputError for a layout that diffusers cannot express.
Json unet_config(const UNetConfig& unet);

}  // namespace overpaint::stable_diffusion

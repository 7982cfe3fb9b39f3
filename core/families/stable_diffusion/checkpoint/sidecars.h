// The files that A1111 reads beside a checkpoint called NAME: NAME.yaml, NAME.json and NAME.vae.*.
// Each function notes the files in the model, so that a change to them opens it again.
#pragma once

#include "families/stable_diffusion/model.h"

namespace overpaint::stable_diffusion {

/// Takes the betas and the latents' scale from NAME.yaml. Gives the prediction type, if it has one.
std::optional<Prediction> read_yaml_sidecar(StableDiffusion& model, const fs::path& checkpoint);

/// Replaces the model's VAE with the one that NAME.json prefers or, failing that, with NAME.vae.*.
void use_vae_sidecar(StableDiffusion& model, const fs::path& checkpoint, Observer& observer);

}  // namespace overpaint::stable_diffusion

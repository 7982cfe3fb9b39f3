// The files that A1111 reads next to a checkpoint called NAME: NAME.yaml, NAME.json and NAME.vae.*.
// Each function records these files in the model, so that the model is reopened when they change.
#pragma once

#include "families/stable_diffusion/model.h"

namespace overpaint::stable_diffusion {

/// Reads the betas and the scaling factor from NAME.yaml, and returns its prediction type, if any.
std::optional<Prediction> read_yaml_sidecar(StableDiffusion& model, const fs::path& checkpoint);

/// Replaces the model's VAE with the one that NAME.json prefers or, failing that, with NAME.vae.*.
void use_vae_sidecar(StableDiffusion& model, const fs::path& checkpoint, Observer& observer);

}  // namespace overpaint::stable_diffusion

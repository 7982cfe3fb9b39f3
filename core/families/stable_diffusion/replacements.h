// Weights from other files that take the place of a model's own.
#pragma once

#include "families/stable_diffusion/model.h"
#include "models/locate.h"

namespace overpaint::stable_diffusion {

/// Opens a VAE. A single file does not store the number of norm groups, so the VAE gets that of
/// `original` if their widths are equal.
std::pair<VaeConfig, WeightSource> read_vae(const Location& location, const VaeConfig& original);

/// `name` is a VAE or a whole model, as a file, a folder or a hub name.
void replace_vae(StableDiffusion& model, const std::string& name, Observer& observer);

/// The NetworkExtractor for overlays, which may be whole checkpoints or single networks.
WeightSource extract_network(const std::string& component, const WeightSource& file);

}  // namespace overpaint::stable_diffusion

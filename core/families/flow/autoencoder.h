#pragma once

#include <variant>

#include "models/latent_format.h"
#include "models/model_files.h"
#include "nets/vae.h"
#include "nets/wan_vae.h"
#include "weights/source.h"

namespace overpaint::flow {

// What the library calls each kind of VAE. A transformer fits only its own kind.
constexpr const char* kFlux1Vae = "FLUX.1";
constexpr const char* kFlux2Vae = "FLUX.2";
constexpr const char* kQwenVae = "Qwen-Image";
constexpr const char* kQwen21Vae = "Qwen-Image 2.1";

/// The VAE of a flow model, with the statistics that normalise its latents.
struct Autoencoder {
  std::variant<VaeConfig, WanVaeConfig> config;
  LatentFormat format;
  WeightSource weights;

  /// `folder` is empty or ends with a slash.
  static Autoencoder of_folder(ModelFiles& files, const std::string& folder);
  /// Takes the result of `standard_autoencoder`. The statistics are those of the published VAE.
  static Autoencoder of_file(WeightSource weights);

  Graph encoder_graph(Size picture) const;
  Graph decoder_graph(Size picture) const;
  std::vector<Weight> used_weights() const;
};

/// Renames a VAE of any of the kinds above to diffusers' names.
WeightSource standard_autoencoder(WeightSource source);
/// The kind of a VAE with diffusers' names; empty for Stable Diffusion's, and for any other file.
std::string autoencoder_label(const WeightSource& weights);

}  // namespace overpaint::flow

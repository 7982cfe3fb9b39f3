#pragma once

#include "models/architecture.h"
#include "protocol/observer.h"
#include "sampling/diffusion.h"
#include "text/tokenizer.h"
#include "weights/source.h"

namespace overpaint {

/// A model whose files have been found and checked. No weights are in memory yet.
struct Model {
  Architecture architecture;
  Diffusion diffusion;
  /// One of each for each text encoder.
  std::vector<Tokenizer> tokenizers;
  std::vector<WeightSource> text_weights;
  WeightSource unet_weights;
  WeightSource vae_weights;

  /// Whether no negative prompt means zeros, rather than the empty prompt's encoding.
  bool zero_missing_negative = false;
  /// Steps, guidance and whatever else its makers recommend.
  Request defaults;
  /// What its makers want every user to be told.
  std::string description;
};

/// `name` is a built-in model, a folder or a name on the hub, from which it is then downloaded.
Model open_model(const std::string& name, Observer& observer);

/// A UNet and a VAE with random weights, for timing. It has no text encoders' weights.
Model seeded_model(const Architecture& architecture);

}  // namespace overpaint

#pragma once

#include "models/model.h"
#include "runtime/managed_network.h"

namespace overpaint {

/// A model with its networks on their devices.
class LoadedModel {
 public:
  /// A refiner needs no VAE. A foreign refiner has latents of another kind, and decodes them
  /// itself.
  enum class Use : uint8_t { Base, Refiner, ForeignRefiner };

  LoadedModel(std::shared_ptr<const Model> model, const Targets& targets, Runtime& runtime,
              Use use = Use::Base);

  const Model& model() const { return *model_; }
  const Capabilities& capabilities() const { return model_->capabilities; }
  const LatentFormat& latent_format() const { return model_->latent_format; }

  const std::vector<ManagedNetwork>& networks() const { return networks_; }
  std::vector<ManagedNetwork> networks(NetworkRole role) const;
  /// The model must have a network of that role.
  const ManagedNetwork& network(NetworkRole role) const;
  /// The text encoders, and then the vision encoder if there is one.
  std::vector<ManagedNetwork> prompt_encoders() const;
  const ManagedNetwork& denoiser() const { return network(NetworkRole::Denoiser); }

 private:
  std::shared_ptr<const Model> model_;
  std::vector<ManagedNetwork> networks_;
};

}  // namespace overpaint

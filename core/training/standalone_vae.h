#pragma once

#include "pipelines/loaded_model.h"

namespace overpaint {

/// A VAE by itself. Its latents are NHWC and unscaled.
class StandaloneVae {
 public:
  /// `name` is v1, xl, or a VAE or model as `locate` finds them.
  StandaloneVae(const std::string& name, const Request& request, Observer& observer);

  const LatentFormat& format() const { return model_.latent_format(); }
  /// A hash of the encoder's weights.
  std::string digest() const;

  /// Returns the posterior's mean.
  at::Tensor encode(const Picture& picture);
  Picture decode(const at::Tensor& latents);

 private:
  Observer& observer_;
  Runtime runtime_{Residency()};
  LoadedModel model_;
};

}  // namespace overpaint

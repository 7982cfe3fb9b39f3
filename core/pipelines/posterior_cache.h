#pragma once

#include "pipelines/input_picture.h"
#include "sampling/noise.h"

namespace overpaint {

/// The distribution of latents that a VAE gives for a picture, before they are normalised.
struct Posterior {
  at::Tensor mean;
  /// Undefined for a model that takes the mean, or that works on pixels.
  at::Tensor deviation = {};

  /// One sample for each picture of the noise's batch. A1111 samples without a seed, so in its
  /// profile the mean stands in.
  at::Tensor sample(Noise& noise, Profile profile) const;
};

/// Keeps the last picture's posterior, so that a new seed does not run the VAE's encoder again.
class PosteriorCache {
 public:
  /// `pixels` is called only if the posterior is not cached. `content` identifies its result.
  const Posterior& get(const LoadedModel& model, const InputPicture::Key& content, Size size,
                       int vae_tile, const std::function<at::Tensor()>& pixels,
                       const JobContext& job);

 private:
  /// The content, its size, the tile's side, and the version and target of the VAE.
  std::optional<std::tuple<InputPicture::Key, Size, int, size_t, Target>> key_;
  Posterior posterior_;
};

}  // namespace overpaint

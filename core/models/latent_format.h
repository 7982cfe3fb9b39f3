#pragma once

#include "graph/graph.h"
#include "settings/request.h"

namespace at {
class Tensor;
}

namespace overpaint {

/// The space that a model denoises in. The default is the picture's own pixels, from -1 to 1.
struct LatentFormat {
  int channels = 3;
  /// How many pixels lie along one latent's side.
  int size_factor = 1;
  double scaling_factor = 1;
  /// False for pixels, which need no VAE.
  bool needs_vae = false;
  /// What is subtracted from each channel of the VAE's latents, and what that is then divided by,
  /// before the scaling factor. Both are empty for Stable Diffusion.
  std::vector<float> means = {};
  std::vector<float> deviations = {};
  /// False if an input picture's latents are the mean of its posterior, and not a sample.
  bool samples_posterior = true;
  /// True if the VAE's pictures have an alpha channel.
  bool has_alpha = false;

  Shape shape(Size picture, int batch) const {
    return {batch, picture.height / size_factor, picture.width / size_factor, channels};
  }

  /// `normalise` turns the VAE's latents into the denoiser's, and `denormalise` turns them back.
  at::Tensor normalise(const at::Tensor& latents) const;
  at::Tensor denormalise(const at::Tensor& latents) const;

  bool operator==(const LatentFormat&) const = default;
};

}  // namespace overpaint

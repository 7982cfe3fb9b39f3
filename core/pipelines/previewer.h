#pragma once

#include "pipelines/loaded_model.h"

namespace overpaint {

/// Shows latents as a picture. Without a preview decoder that is a small one, by a linear map to
/// colours. The map is fitted to the model's own decoder, so it needs no table for each VAE.
class Previewer {
 public:
  using Show = std::function<Picture(const at::Tensor& latents)>;

  /// `decoder` may be null. The result keeps it in memory, and must not outlive the arguments.
  Show prepare(const LoadedModel& model, const ManagedNetwork* decoder, Size size,
               const JobContext& job);

 private:
  /// Does nothing if the map was last fitted to the same VAE.
  void fit(const LoadedModel& model, const JobContext& job);

  std::optional<size_t> vae_version_;
  /// [latent channels + 1, 3]: the last row is the offset.
  at::Tensor map_;
};

}  // namespace overpaint

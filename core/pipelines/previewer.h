#pragma once

#include "pipelines/loaded_model.h"

namespace overpaint {

/// Shows latents as a small picture at almost no cost, by a linear map to colours. The map is
/// fitted to the model's own decoder, so it needs no table for each VAE.
class Previewer {
 public:
  /// Does nothing if the map was last fitted to the same VAE.
  void fit(const LoadedModel& model, const JobContext& job);
  Picture operator()(const at::Tensor& latents) const;

 private:
  std::optional<size_t> vae_version_;
  /// [latent channels + 1, 3]: the last row is the offset.
  at::Tensor map_;
};

}  // namespace overpaint

// Runs a model's VAE on one picture: whole if memory allows and `tile` is 0, and otherwise in
// tiles. If memory runs out all the same, it frees what it can and tries ever smaller tiles.
#pragma once

#include "pipelines/loaded_model.h"

namespace overpaint {

/// Returns the posterior's mean and log variance, joined along the channels.
at::Tensor vae_encode(const LoadedModel& model, const at::Tensor& pixels, int tile,
                      const JobContext& job);

/// `latents` are the VAE's, not normalised. For a model that works on pixels they are the result.
at::Tensor vae_decode(const LoadedModel& model, const at::Tensor& latents, int tile,
                      const JobContext& job);

}  // namespace overpaint

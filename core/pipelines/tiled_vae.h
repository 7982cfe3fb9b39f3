#pragma once

#include "pipelines/loaded_model.h"

namespace overpaint {

/// Runs the vae_encoder or the vae_decoder on one picture of `size`: whole if memory allows and no
/// `tile` side is given, and otherwise in tiles. If memory runs out all the same, it frees what it
/// can and tries ever smaller tiles.
at::Tensor run_vae(const LoadedModel& model, const std::string& half, const at::Tensor& input,
                   Size size, std::optional<int> tile, const Work& work);

}  // namespace overpaint

#pragma once

#include "families/stable_diffusion/model.h"
#include "models/model_files.h"

namespace overpaint::stable_diffusion {

/// The tokenizer of the model's next text encoder, with the tokens that training has added to
/// it. `suffix` is what its folder has after "tokenizer".
std::pair<Tokenizer, std::vector<Trigger>> read_tokenizer(StableDiffusion& model, ModelFiles& files,
                                                          const std::string& suffix);

}  // namespace overpaint::stable_diffusion

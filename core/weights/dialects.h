// The other names that diffusers folders use for the tensors that our networks ask for.
#pragma once

#include <string>

namespace overpaint {

/// transformers 4 puts "text_model." before most names, and transformers 5 only sometimes.
std::string standard_clip_name(std::string name);

/// Older VAEs call their attention's layers query, key, value and proj_attn.
std::string standard_vae_name(std::string name);

}  // namespace overpaint

// A single file has no configuration, so its architecture is counted from its tensors. What they
// cannot show (heads, groups, activations) is as in the published models of its variant.
#pragma once

#include "families/stable_diffusion/architecture.h"
#include "families/stable_diffusion/checkpoint/parts.h"

namespace overpaint::stable_diffusion {

/// Reads no data. Throws InputError for a kind of model that we do not run.
Architecture infer_architecture(const CheckpointParts& parts, std::optional<Variant> chosen = {});

/// `block` is the start of the names of a down, middle or up block, such as "mid_block.".
UNetConfig::Block infer_block(const WeightSource& unet, const std::string& block, Variant variant);

}  // namespace overpaint::stable_diffusion

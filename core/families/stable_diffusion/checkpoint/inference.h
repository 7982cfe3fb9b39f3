// A single file has no configuration, so its architecture is counted from its tensors. What they
// cannot show (heads, groups, activations) is as in the published models of its variant.
#pragma once

#include "families/stable_diffusion/architecture.h"
#include "families/stable_diffusion/checkpoint/parts.h"

namespace overpaint::stable_diffusion {

/// Reads no data. Throws InputError for a kind of model that we do not run.
Architecture infer_architecture(const CheckpointParts& parts, std::optional<Variant> chosen = {});

}  // namespace overpaint::stable_diffusion

// A single file has no configuration, so its architecture is counted from its tensors. What they
// cannot show (heads, groups, activations) is as in the published models of its family.
#pragma once

#include "models/architecture.h"
#include "models/checkpoint/parts.h"

namespace overpaint {

/// Reads no data. Throws InputError for a kind of model that we do not run.
Architecture infer_architecture(const CheckpointParts& parts, std::optional<Family> chosen = {});

VaeConfig infer_vae(const WeightSource& vae);

}  // namespace overpaint

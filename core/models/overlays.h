// Weights from other files that replace some of a model's own.
#pragma once

#include "models/model.h"

namespace overpaint {

/// Takes one network's tensors out of a file, in the naming that its graph uses.
using NetworkExtractor =
    std::function<WeightSource(const std::string& network, const WeightSource& file)>;

/// Applies the request's overlays. Each file's missing and unexpected keys go into the model's
/// remarks.
void apply_overlays(Model& model, const Request& request, const NetworkExtractor& extract,
                    Observer& observer);

}  // namespace overpaint

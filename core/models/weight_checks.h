// Checks a network's weights, and tells the user of the tensors that it does not read.
#pragma once

#include "settings/request.h"
#include "weights/source.h"

namespace overpaint {

/// Throws InputError unless `source` has all of `used`. Adds remarks on its other tensors.
void check_weights(const WeightSource& source, const std::vector<Weight>& used, Texts& remarks);

/// Adds a remark on tensors that belong to no network, unless they are of the harmless usual kinds.
void remark_on_strays(const WeightSource& strays, Texts& remarks);

}  // namespace overpaint

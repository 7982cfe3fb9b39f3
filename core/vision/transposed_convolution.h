#pragma once

#include "weights/source.h"

namespace overpaint {

/// A transposed convolution whose stride is its side is a linear layer that makes a patch from each
/// pixel. This makes its weights those of that layer, with the outputs ordered so that
/// op::Unpatchify doubles the size once or twice. `layer` ends with a dot.
void transposed_to_linear(WeightSource& weights, const std::string& layer, int64_t side);

}  // namespace overpaint

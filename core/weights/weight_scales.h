// Dequantises weights that are stored in 8 bits with a separate scale tensor.
#pragma once

#include "weights/source.h"

namespace overpaint {

/// Makes reading a scaled weight return weight times scale, and removes the scales from `source`. A
/// scale may be per tensor, per row or per block. Throws InputError for any other quantisation,
/// such as one with zero points.
void apply_weight_scales(WeightSource& source);

/// Throws InputError if one of `weights` holds integers that no scale was found for.
void refuse_unscaled_integers(const WeightSource& source, const std::vector<Weight>& weights);

}  // namespace overpaint

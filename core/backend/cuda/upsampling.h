// Upsampling and a 3x3 window are exactly four 2x2 windows, one for each phase of the result, and
// take 2.25 times fewer multiplications.
#pragma once

#include <ATen/core/Tensor.h>

namespace overpaint {

/// The 2x2 window for the pixels whose phase is 2 * (row % 2) + column % 2.
at::Tensor upsampling_taps(const at::Tensor& window, int64_t phase);

}  // namespace overpaint

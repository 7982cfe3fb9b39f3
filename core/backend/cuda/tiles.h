// How a convolution is divided among Hopper's multiprocessors.
#pragma once

#include "backend/cuda/hopper_sizes.h"
#include "backend/cuda/hopper_work.h"

namespace overpaint::cuda::hopper {

/// True if our own kernel for Hopper can run this convolution, in fp16 or bf16.
bool can_convolve(const op::Conv& conv);

/// The possible tilings of a convolution, in order of their estimated time.
std::vector<Tiling> rank_tilings(const op::Conv& conv, const Shape& result, int multiprocessors);

}  // namespace overpaint::cuda::hopper

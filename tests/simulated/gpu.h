// The simulated cards: an Ampere, a Pascal and a Turing. Their tensors are the CPU's, with the
// weights counted. Our portable kernels and our calls to cuBLASLt really run, and ATen stands in
// for NVIDIA's libraries. SIMULATED_CAPABILITY=90 makes the first card a Hopper.
//
// SIMULATED_ROOM limits the bytes of our weights and a convolution's tensors, whatever the card
// reports as free. SIMULATED_FAULT is layer_norm, cublaslt, no_algorithm, replay or lost.
#pragma once

#include "backend/gpu.h"

namespace overpaint::simulated {

Gpu& gpu();
bool has_fault(std::string_view name);

struct Counts {
  int recordings = 0;
  int replays = 0;
};

Counts& counts();

}  // namespace overpaint::simulated

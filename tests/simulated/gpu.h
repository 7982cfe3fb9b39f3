// The simulated cards: an Ampere, a Pascal and a Turing. Their tensors are the CPU's, with the
// weights counted. Our own kernels really run; ATen stands in for cuDNN and cuBLASLt.
//
// SIMULATED_ROOM is what our weights and a convolution's work may really take, whatever is said to
// be free. SIMULATED_FAULT is layer_norm, cublaslt, replay or lost.
#pragma once

#include "backend/gpu.h"

namespace overpaint::simulated {

Gpu& gpu();

struct Counts {
  int recordings = 0;
  int replays = 0;
};

Counts& counts();

}  // namespace overpaint::simulated

// Linked into a program, this gives it the simulated cards.
#include "simulated/gpu.h"

namespace overpaint::simulated {

[[maybe_unused]] const bool installed = (use_gpu(&gpu()), true);

}  // namespace overpaint::simulated

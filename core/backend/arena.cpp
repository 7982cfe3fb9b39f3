#include "backend/arena.h"

#include "backend/packed_weights.h"
#include "base/errors.h"
#include "base/numbers.h"
#include "base/system.h"

namespace overpaint {

at::Tensor Arena::reserve(int64_t bytes, const at::TensorOptions& options) {
  if (!memory_.defined() || memory_.numel() < bytes || memory_.device() != options.device()) {
    if (options.device().is_cpu() && bytes > host_memory_space().total) {
      throw InputError("A picture of this size needs ", bytes_text(bytes),
                       " to work in, and this machine has ", bytes_text(host_memory_space().total),
                       ".");
    }
    memory_.reset();
    memory_ = allocate({round_up(bytes + 1, 4)}, options.dtype(at::kByte));
  }
  return memory_.view(options.dtype().toScalarType());
}

}  // namespace overpaint

#pragma once

#include <c10/core/Device.h>

#include <optional>
#include <string>

namespace at {
class Tensor;
}

namespace overpaint {

struct GpuMemory {
  int64_t now = 0;
  int64_t peak = 0;
};

/// A device with memory of its own.
class Gpu {
 public:
  virtual ~Gpu() = default;

  /// What LibTorch calls it.
  virtual c10::Device device() const = 0;
  /// A copy in its memory, laid out alike.
  virtual at::Tensor upload(const at::Tensor& tensor) = 0;
  /// Hands the memory that no tensor uses back to the driver.
  virtual void release_unused() = 0;
  /// What this process has reserved on it, and the most since the last call.
  virtual GpuMemory take_memory() = 0;
};

/// The GPU that networks can run on, or null. The first call loads LibTorch's CUDA half, and must
/// come before any other use of LibTorch, which asks about CUDA only once.
Gpu* gpu();
/// Why there is none.
const std::optional<std::string>& cuda_obstacle();

/// Makes `gpu` give this one, which must last to the end.
void use_gpu(Gpu& other);

}  // namespace overpaint

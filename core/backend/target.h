#pragma once

#include <cstdint>
#include <string>

#include "protocol/observer.h"

namespace overpaint {

enum class Device : uint8_t { Cpu, Cuda };
enum class Precision : uint8_t { Fp32, Bf16, Fp16 };

/// Where and how networks run.
struct Target {
  Device device = Device::Cpu;
  Precision precision = Precision::Fp32;
  bool eager = false;

  bool operator==(const Target&) const = default;
};

std::string name_of(Device device);
std::string name_of(Precision precision);

/// Why no GPU can be used, or nothing if one can. The first call loads LibTorch's CUDA half, and
/// must come before any other use of LibTorch, which asks about CUDA only once.
const std::optional<std::string>& cuda_obstacle();

/// What the request asks for, or else the fastest that this machine has. Also sets the calling
/// thread's number of workers.
Target choose_target(const Request& request, Observer& observer);

struct GpuMemory {
  int64_t now = 0;
  int64_t peak = 0;
};

/// What this process has reserved on the GPU, and the most since the last call.
GpuMemory take_gpu_memory();

}  // namespace overpaint

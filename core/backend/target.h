#pragma once

#include <cstdint>
#include <string>

#include "protocol/observer.h"

namespace overpaint {

enum class Device : uint8_t { Cpu, Cuda };
/// Int16 is for CPUs only. Activations are fp32, and matrix products use 16-bit integers.
enum class Precision : uint8_t { Fp32, Bf16, Fp16, Int16 };

inline bool has_fp32_values(Precision precision) {
  return precision == Precision::Fp32 || precision == Precision::Int16;
}

/// Where and how a network runs.
struct Target {
  Device device = Device::Cpu;
  Precision precision = Precision::Fp32;
  bool eager = false;
  /// The index of the GPU.
  int card = 0;

  auto operator<=>(const Target&) const = default;
};

struct Targets {
  Target text;
  Target unet;
  Target vae;
};

std::string name_of(Device device);
std::string name_of(Precision precision);
/// The value of the `device` setting: "cpu", "cuda" or "cuda:1".
std::string device_name(const Target& target);

/// The relative error in one op that rounding alone explains.
double kernel_tolerance(Precision precision);

/// The GPU if there is one, or else the CPU. Like `gpu`, call it before any other use of LibTorch.
Device best_device();

/// The device and precisions that the request asks for, or else the fastest on this machine. Also
/// sets the calling thread's number of workers, and selects its card.
Targets choose_targets(const Request& request, Observer& observer);

/// Replaces fp16 by bf16 or fp32 for the text encoders and the denoiser, unless the request asks
/// for it.
Targets without_default_fp16(Targets targets, const Request& request);

}  // namespace overpaint

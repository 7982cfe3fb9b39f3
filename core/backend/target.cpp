#include "backend/target.h"

#include <ATen/DeviceAccelerator.h>
#include <ATen/Parallel.h>
#include <ATen/detail/CUDAHooksInterface.h>

#include <filesystem>

#include "backend/cpu/instruction_sets.h"
#include "base/errors.h"
#include "base/system.h"

namespace overpaint {
namespace {

Precision choose_precision(const std::string& asked, Device device, Observer& observer) {
  if (asked == "fp32") return Precision::Fp32;
  if (asked == "bf16") return Precision::Bf16;
  if (device == Device::Cuda) return Precision::Fp16;
  const Precision best =
      cpu::best_instruction_set().native_bf16 ? Precision::Bf16 : Precision::Fp32;
  if (asked == "fp16") {
    observer.notice(str("fp16 is very slow on a CPU, so ", name_of(best), " is used instead."));
  }
  return best;
}

}  // namespace

std::string name_of(Device device) { return device == Device::Cuda ? "cuda" : "cpu"; }

std::string name_of(Precision precision) {
  if (precision == Precision::Fp32) return "fp32";
  return precision == Precision::Bf16 ? "bf16" : "fp16";
}

const std::optional<std::string>& cuda_obstacle() {
  static const auto obstacle = []() -> std::optional<std::string> {
    if (load_library("libcuda.so.1")) return "no NVIDIA driver is installed";
    if (const auto reason = load_library("libtorch_cuda.so")) {
      return str("LibTorch's CUDA libraries are missing, which ./dev build --cuda installs (",
                 *reason, ")");
    }
    if (!at::detail::getCUDAHooks().hasCUDA()) return "the driver offers no usable GPU";
    return std::nullopt;
  }();
  return obstacle;
}

Target choose_target(const Request& request, Observer& observer) {
  const std::optional<std::string>& obstacle = cuda_obstacle();
  if (request.device == "cuda" && obstacle)
    throw InputError("CUDA cannot be used: ", *obstacle, ".");
  const Device device = request.device == "cpu" || obstacle ? Device::Cpu : Device::Cuda;

  static const int default_threads = at::get_num_threads();
  const int threads = request.threads.value_or(default_threads);
  if (threads != at::get_num_threads()) at::set_num_threads(threads);
  return {device, choose_precision(request.dtype.value_or(""), device, observer),
          request.eager.value_or(false)};
}

GpuMemory take_gpu_memory() {
  if (cuda_obstacle() || !at::getDeviceAllocator(at::kCUDA)->initialized()) return {};
  const auto reserved = at::accelerator::getDeviceStats(0).reserved_bytes.front();
  at::accelerator::resetPeakStats(0);
  return {reserved.current, reserved.peak};
}

}  // namespace overpaint

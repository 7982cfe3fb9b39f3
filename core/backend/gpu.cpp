#include "backend/gpu.h"

#include <ATen/DeviceAccelerator.h>
#include <ATen/core/Tensor.h>
#include <ATen/detail/CUDAHooksInterface.h>

#include "base/strings.h"
#include "base/system.h"

namespace overpaint {
namespace {

class CudaGpu : public Gpu {
 public:
  c10::Device device() const override { return at::kCUDA; }
  at::Tensor upload(const at::Tensor& tensor) override { return tensor.to(device()); }

  void release_unused() override {
    if (has_begun()) at::accelerator::emptyCache();
  }

  GpuMemory take_memory() override {
    if (!has_begun()) return {};
    const auto reserved = at::accelerator::getDeviceStats(0).reserved_bytes.front();
    at::accelerator::resetPeakStats(0);
    return {reserved.current, reserved.peak};
  }

 private:
  static bool has_begun() { return at::getDeviceAllocator(at::kCUDA)->initialized(); }
};

Gpu* other_gpu = nullptr;

}  // namespace

Gpu* gpu() {
  static CudaGpu cuda;
  if (other_gpu) return other_gpu;
  return cuda_obstacle() ? nullptr : &cuda;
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

void use_gpu(Gpu& other) { other_gpu = &other; }

}  // namespace overpaint

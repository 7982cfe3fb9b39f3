// Linked into a program, this gives it the simulated card. Tensors on it are the CPU's, counted.
#include "backend/gpu.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

#include "base/errors.h"
#include "simulated/card.h"

namespace overpaint::simulated {
namespace {

class SimulatedGpu : public Gpu {
 public:
  SimulatedGpu() { use_gpu(*this); }

  c10::Device device() const override { return at::kCPU; }

  at::Tensor upload(const at::Tensor& tensor) override {
    const auto bytes = static_cast<int64_t>(tensor.nbytes());
    if (bytes > free_bytes()) throw OutOfMemory("The simulated card is full.");
    peak_ = std::max(peak_, our_bytes() += bytes);
    const at::Tensor copy = tensor.clone();
    return at::from_blob(
        copy.data_ptr(), copy.sizes(), copy.strides(),
        [copy, bytes](void*) { our_bytes() -= bytes; }, copy.options());
  }

  void release_unused() override {}
  GpuMemory take_memory() override { return {our_bytes(), std::exchange(peak_, our_bytes())}; }

 private:
  int64_t peak_ = 0;
};

SimulatedGpu card;

}  // namespace
}  // namespace overpaint::simulated

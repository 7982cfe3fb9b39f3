#pragma once

#include "backend/cuda/kernels.h"
#include "backend/fast_kernel.h"

namespace overpaint::cuda {

/// cuDNN, cuBLASLt, LibTorch's fused attention and our own kernels, on the selected card.
class CudaBackend final : public Backend {
 public:
  CudaBackend(const Target& target, Gpu& gpu);

  std::string hardware() const override { return hardware_; }
  Gpu* recorder() const override { return &gpu_; }
  Texts candidates(const Node& node) const override;

 private:
  Kernel bind_fast(const Node& node, std::string_view kernel,
                   PackedWeights& weights) const override;
  std::vector<FastKernel<Binding>> kernels_for(const Node& node) const;

  Gpu& gpu_;
  int capability_;
  /// True if our own convolution and attention, which use Hopper's wgmma instruction, may run.
  bool has_wgmma_;
  std::string hardware_;
};

}  // namespace overpaint::cuda

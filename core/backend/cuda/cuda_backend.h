#pragma once

#include "backend/backend.h"
#include "backend/gpu.h"

namespace overpaint::cuda {

/// cuDNN, cuBLASLt, LibTorch's fused attention and our own kernels, on the selected card.
class CudaBackend final : public Backend {
 public:
  CudaBackend(const Target& target, Gpu& gpu);

  std::string hardware() const override { return hardware_; }
  Gpu* recorder() const override { return &gpu_; }
  std::string choose(const Node& node) const override;
  bool can_run(const Node& node, const std::string& kernel) const override;
  Kernel bind(const Node& node, const std::string& kernel, PackedWeights& weights) const override;

 private:
  /// The best comes first.
  std::vector<std::string> candidates(const Node& node) const;

  Gpu& gpu_;
  int capability_;
  std::string hardware_;
};

}  // namespace overpaint::cuda

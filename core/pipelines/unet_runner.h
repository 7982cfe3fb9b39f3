#pragma once

#include "pipelines/loaded_model.h"

namespace overpaint {

/// Runs a model's UNet in the fastest way that fits in memory, and in a thriftier one when memory
/// runs out after all. The arguments must outlive it.
class UNetRunner {
 public:
  /// Each pass is the conditioning of one or more copies of the latents.
  UNetRunner(const LoadedModel& model, Size size, const std::vector<Tensors>& passes,
             const Work& work);

  /// The passes' predictions one after another, where the latents are.
  at::Tensor predict(const at::Tensor& latents, double timestep);

 private:
  struct Way {
    /// One prompt and one picture at a time.
    bool in_turn;
    Holding holding;
    const char* effect;
  };

  std::vector<Tensors> passes_for(const Way& way) const;
  GraphKey key_of(const Tensors& pass) const;
  bool fits(const Way& way) const;
  void take_way(size_t index, const char* cause);
  /// Runs `use` with the networks bound.
  void attempt(const std::function<void()>& use);

  const LoadedModel& model_;
  Size size_;
  const std::vector<Tensors>& whole_passes_;
  const Work& work_;
  std::vector<Way> ways_;
  size_t way_ = 0;
  std::vector<Tensors> passes_;
  std::vector<std::shared_ptr<Network>> networks_;
};

}  // namespace overpaint

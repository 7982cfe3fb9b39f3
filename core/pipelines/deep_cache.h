#pragma once

#include <ATen/core/Tensor.h>

#include "models/resolved_request.h"
#include "runtime/network.h"

namespace overpaint {

/// Keeps a UNet's deep features, so that the next steps need only its outer layers (Ma et al.,
/// "DeepCache"). The features are extrapolated from the last two whole runs, as in Liu et al.'s
/// TaylorSeer.
class DeepCache {
 public:
  explicit DeepCache(const ResolvedRequest& request);

  /// The further inputs of the outer layers; nothing if the whole UNet must run.
  std::optional<Tensors> inputs_at(size_t step, double timestep) const;
  /// Takes a whole run's features, and the inputs that its controls gave it.
  void store(size_t step, double timestep, Tensors inputs, at::Tensor features);
  /// For when the prompt changes.
  void clear() { last_ = earlier_ = {}; }

 private:
  struct Run {
    size_t step = 0;
    double timestep = 0;
    at::Tensor features = {};
  };

  size_t interval_after(size_t step) const;

  size_t all_steps_;
  /// Those that img2img leaves out.
  size_t skipped_steps_;
  bool adds_noise_;
  Run last_;
  Run earlier_;
  Tensors inputs_;
};

}  // namespace overpaint

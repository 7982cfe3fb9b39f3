#pragma once

#include "models/adapter.h"
#include "settings/job_requests.h"

namespace overpaint {

/// Returns the learning rate of a step, counted from 1. The training settings must all be set.
double learning_rate_at(int64_t step, const TrainRequest& settings);

/// AdamW with betas of 0.5 and 0.95 and a decay of 0.01, or SGD with a momentum of 0.9, each as
/// PyTorch computes it.
class Optimiser {
 public:
  Optimiser(const std::string& method, Adapter::Weights parameters);

  /// Updates the parameters from their gradients, and clears those. `number` counts steps from 1.
  void step(int64_t number, double rate);

  /// The momentum buffers. They are shared, so copying a checkpoint into them restores the state.
  const Adapter::Weights& state() const { return state_; }

 private:
  bool is_adam_;
  Adapter::Weights parameters_;
  Adapter::Weights state_;
};

}  // namespace overpaint

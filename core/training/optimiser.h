#pragma once

#include "models/adapter.h"
#include "settings/job_requests.h"

namespace overpaint {

/// The learning rate of a step, counted from 1, for settings that are all filled in.
double learning_rate_at(int64_t step, const TrainRequest& settings);

/// AdamW with betas of 0.5 and 0.95 and a decay of 0.01, or SGD with a momentum of 0.9, each as
/// PyTorch computes it.
class Optimiser {
 public:
  Optimiser(const std::string& method, Adapter::Weights parameters);

  /// Follows the parameters' gradients, and clears them.
  void step(int64_t number, double rate);

  /// Changing these tensors changes the optimiser.
  const Adapter::Weights& state() const { return state_; }

 private:
  bool is_adam_;
  Adapter::Weights parameters_;
  Adapter::Weights state_;
};

}  // namespace overpaint

#pragma once

#include "sampling/diffusion.h"
#include "settings/request.h"

namespace overpaint {

struct Step {
  /// The noise level that the step starts from, and what the network is told of it.
  double sigma = 0;
  double timestep = 0;
  /// The level that it aims at: the next step's, or 0. Only DDIM's may differ.
  double target = 0;
  /// The timestep halfway to the target in log sigma. Only A1111's schedules give it.
  double middle_timestep = 0;
};

struct Schedule {
  /// The schedule that was built, which is not the one asked for where the sampler has no such.
  /// It is empty for LCM, which has timesteps of its own.
  std::string name;
  std::vector<Step> steps;
  /// The deviation of the pure noise that text-to-image starts from.
  double initial_deviation = 0;
};

/// The steps of the diffusers scheduler that `sampler` stands for, made by `from_config`.
/// An empty `name` means the model's own schedule.
Schedule make_schedule(const Diffusion& trained, const std::string& sampler,
                       const std::string& name, int steps);

/// The steps that A1111 hands to a k-diffusion sampler; an empty `name` is its "Automatic". The
/// samplers that it does not take from k-diffusion keep diffusers' steps.
Schedule make_a1111_schedule(const Diffusion& diffusion, const std::string& sampler,
                             const std::string& name, int steps);

}  // namespace overpaint

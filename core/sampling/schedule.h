#pragma once

#include "sampling/diffusion.h"

namespace overpaint {

struct Step {
  /// The noise level that the step starts from, and what the network is told of it.
  double sigma = 0;
  double timestep = 0;
  /// The level that it aims at: the next step's, or 0. Only DDIM's may differ.
  double target = 0;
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
Schedule make_schedule(Diffusion diffusion, const std::string& sampler, const std::string& name,
                       int steps);

/// How many steps img2img runs, by diffusers' rule.
inline int steps_at_strength(int steps, double strength) {
  return static_cast<int>(steps * strength);
}

}  // namespace overpaint

#pragma once

#include <string>
#include <vector>

#include "base/config.h"

namespace overpaint {

enum class Prediction : uint8_t { Epsilon, Velocity };

inline std::string name_of(Prediction prediction) {
  return prediction == Prediction::Epsilon ? "epsilon" : "v";
}

/// How a model was trained to denoise, and how its makers suggest to sample it: what a
/// scheduler_config.json says.
struct Diffusion {
  Prediction prediction = Prediction::Epsilon;
  int timesteps = 1000;
  double beta_start = 0.00085;
  double beta_end = 0.012;
  bool linear_betas = false;
  bool zero_terminal_snr = false;

  /// The nearest of our samplers to the scheduler that it names.
  std::string sampler = "dpmpp_2m";
  /// leading, trailing or linspace; empty leaves it to the sampler.
  std::string spacing = {};
  /// karras or exponential; empty for the spacing's own sigmas.
  std::string sigma_curve = {};
  int steps_offset = 1;
  /// Whether DDIM's last step goes to no noise at all, rather than to the least trained level.
  bool ddim_ends_clean = false;
  int lcm_trained_steps = 50;

  static Diffusion read(const Config& config);
  /// The scheduler_config.json that `read` turns into this.
  Json config() const;

  /// Sets the spacing or the curve that a schedule's name stands for. An empty one sets neither.
  void use_schedule(const std::string& name);

  /// The noise level of each timestep, rising.
  std::vector<float> sigmas() const;
};

}  // namespace overpaint

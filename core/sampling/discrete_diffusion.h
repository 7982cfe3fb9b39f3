#pragma once

#include "base/config.h"
#include "sampling/noise_process.h"

namespace overpaint {

enum class Prediction : uint8_t { Epsilon, Velocity };

/// The noise process of DDPM and Stable Diffusion: a table of betas. It also holds the sampler and
/// spacing that the model's scheduler_config.json suggests.
struct DiscreteDiffusion final : NoiseProcess {
  Prediction prediction = Prediction::Epsilon;
  int timesteps = 1000;
  double beta_start = 0.00085;
  double beta_end = 0.012;
  bool linear_betas = false;
  bool zero_terminal_snr = false;

  /// Our nearest sampler to the scheduler class that the config names.
  Sampler sampler = Sampler::Dpmpp2m;
  /// Leading, Trailing or Linspace; Default leaves the timesteps to the sampler.
  Spacing spacing = Spacing::Default;
  /// Karras or Exponential; Default keeps the sigmas of the timesteps.
  Spacing sigma_curve = Spacing::Default;
  int steps_offset = 1;
  /// True when DDIM's last step ends without any noise, and not at the lowest trained level.
  bool ddim_ends_clean = false;
  /// See Schedule::clip_range.
  double clip_range = 0;
  int lcm_trained_steps = 50;

  static DiscreteDiffusion read(const Config& config);
  /// The scheduler_config.json that `read` turns into this.
  Json config() const;

  /// Sets `spacing` or `sigma_curve`, whichever the choice is. Default changes neither.
  void use_spacing(Spacing choice);
  /// The noise level of each timestep, rising.
  std::vector<float> sigmas() const;

  Schedule schedule(const ScheduleOptions& options) const override;
  double timestep_after(double fraction) const override;
  at::Tensor add_noise(const at::Tensor& clean, const at::Tensor& noise,
                       double sigma) const override;
  at::Tensor scale_input(const at::Tensor& x, double sigma) const override;
  at::Tensor clean_estimate(const at::Tensor& x, const at::Tensor& output,
                            double sigma) const override;
  std::string prediction_name() const override;
};

/// The steps of the diffusers scheduler that the sampler stands for, made by `from_config`.
Schedule diffusers_schedule(DiscreteDiffusion diffusion, Sampler sampler, Spacing spacing,
                            int steps);

/// The steps that A1111 gives a k-diffusion sampler; Spacing::Default is its "Automatic". The
/// samplers that A1111 does not take from k-diffusion keep diffusers' steps.
Schedule a1111_schedule(const DiscreteDiffusion& diffusion, Sampler sampler, Spacing spacing,
                        int steps);

}  // namespace overpaint

#pragma once

#include <functional>

#include "base/config.h"
#include "sampling/noise_process.h"

namespace overpaint {

/// The noise process of rectified flow, in which a sample at the noise level t is
/// (1 - t) * clean + t * noise, and the network predicts noise - clean.
///
/// The samplers work on that sample divided by 1 - t, which is clean + sigma * noise with
/// sigma = t / (1 - t). Euler's steps are then exactly those of FlowMatchEulerDiscreteScheduler.
struct FlowMatching final : NoiseProcess {
  /// The factor that bends the levels towards noise, for a picture's tokens and a number of steps.
  std::function<double(double tokens, int steps)> shift = [](double, int) { return 1.0; };
  /// True if the scheduler's config lets the pipeline choose the shift.
  bool has_dynamic_shift = false;
  /// If above 0, the levels are stretched so that the last step starts from this one.
  double terminal_level = 0;
  /// A distilled model's own levels, before the shift. Without them, the levels fall evenly.
  std::vector<double> listed_levels;
  /// How many pixels lie along a token's side.
  int token_side = 16;
  /// True if the network's time is 1 - t, so that it predicts clean - noise.
  bool is_reversed = false;

  /// Takes the config of FlowMatchEulerDiscreteScheduler.
  static FlowMatching read(const Config& config);

  Schedule schedule(const ScheduleOptions& options) const override;
  int steps_run(int steps, double strength, Profile profile) const override;
  Schedule schedule_from(double level, const ScheduleOptions& options) const override;
  double timestep_after(double fraction) const override;
  double network_time(double timestep) const override;
  at::Tensor add_noise(const at::Tensor& clean, const at::Tensor& noise,
                       double sigma) const override;
  at::Tensor scale_input(const at::Tensor& x, double sigma) const override;
  at::Tensor clean_estimate(const at::Tensor& x, const at::Tensor& output,
                            double sigma) const override;
  std::string prediction_name() const override { return "flow"; }

 private:
  std::vector<double> levels(const ScheduleOptions& options) const;
};

}  // namespace overpaint

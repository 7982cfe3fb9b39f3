#pragma once

#include "sampling/schedule.h"

namespace at {
class Tensor;
}

namespace overpaint {

/// How a model was trained to add and remove noise. Samplers and modes use only this interface.
class NoiseProcess {
 public:
  virtual ~NoiseProcess() = default;

  /// Throws InputError if the sampler cannot take that many steps.
  virtual Schedule schedule(const ScheduleOptions& options) const = 0;
  /// How many of the last steps img2img runs.
  virtual int steps_run(int steps, double strength, Profile profile) const {
    return steps_at_strength(steps, strength, profile);
  }
  /// The steps that img2img runs from the noise level `level`, or from the nearest one that it can.
  virtual Schedule schedule_from(double level, const ScheduleOptions& options) const;
  /// The timestep at which that fraction of the denoising is done.
  virtual double timestep_after(double fraction) const = 0;
  /// What the network is given for a step's timestep.
  virtual double network_time(double timestep) const { return timestep; }

  virtual at::Tensor add_noise(const at::Tensor& clean, const at::Tensor& noise,
                               double sigma) const = 0;
  /// The network's input for the noisy sample `x`.
  virtual at::Tensor scale_input(const at::Tensor& x, double sigma) const = 0;
  /// The clean sample that the network's `output` for `x` implies.
  virtual at::Tensor clean_estimate(const at::Tensor& x, const at::Tensor& output,
                                    double sigma) const = 0;

  /// What the network predicts, as the setting `prediction` spells it.
  virtual std::string prediction_name() const = 0;
};

}  // namespace overpaint

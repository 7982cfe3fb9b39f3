// The samplers and schedules by name, and the list of steps that a sampler follows.
#pragma once

#include <array>

#include "settings/request.h"

namespace overpaint {

enum class Sampler : uint8_t {
  Euler,
  EulerAncestral,
  Ddim,
  Dpmpp2m,
  Dpmpp2mSde,
  Heun,
  UniPc,
  Lcm,
  DpmppSde,
  Dpmpp3mSde
};

/// How steps are spread over the noise levels. Default lets the model and the sampler choose.
enum class Spacing : uint8_t {
  Default,
  Leading,
  Trailing,
  Linspace,
  Karras,
  Exponential,
  SgmUniform
};

/// The values of the settings `sampler` and `schedule`, in the order of the enums.
inline constexpr std::array<std::string_view, 10> kSamplerNames{
    "euler", "euler_a", "ddim", "dpmpp_2m",  "dpmpp_2m_sde",
    "heun",  "unipc",   "lcm",  "dpmpp_sde", "dpmpp_3m_sde"};
inline constexpr std::array<std::string_view, 7> kSpacingNames{
    "", "leading", "trailing", "linspace", "karras", "exponential", "sgm_uniform"};

inline std::string name_of(Sampler sampler) {
  return std::string(kSamplerNames.at(static_cast<size_t>(sampler)));
}

inline std::string name_of(Spacing spacing) {
  return std::string(kSpacingNames.at(static_cast<size_t>(spacing)));
}

/// `name` must be a valid value of the setting.
inline Sampler sampler_named(std::string_view name) {
  return static_cast<Sampler>(std::ranges::find(kSamplerNames, name) - kSamplerNames.begin());
}

inline Spacing spacing_named(std::string_view name) {
  return static_cast<Spacing>(std::ranges::find(kSpacingNames, name) - kSpacingNames.begin());
}

/// True for the samplers that only A1111 has, and diffusers does not.
inline bool is_a1111_only(Sampler sampler) {
  return sampler == Sampler::DpmppSde || sampler == Sampler::Dpmpp3mSde;
}

struct Step {
  /// The noise level that the step starts from, and the timestep that the network is given for it.
  double sigma = 0;
  double timestep = 0;
  /// The noise level that the step ends at: the next step's, or 0. Only DDIM's may differ.
  double target = 0;
  /// The timestep halfway to the target in log sigma. Only A1111's schedules set it.
  double middle_timestep = 0;

  /// The noise's share of the sample, from 0 to 1. Flow models call this their sigma.
  double noise_level() const { return sigma / (1 + sigma); }
};

struct ScheduleOptions {
  Sampler sampler = Sampler::Euler;
  Spacing spacing = Spacing::Default;
  Profile profile = Profile::Diffusers;
  int steps = 1;
  /// The size that the denoiser takes at a time, since flow models shift their sigmas by it.
  Size size;
};

struct Schedule {
  /// The spacing that was used. It differs from the requested one if the sampler lacks that, and
  /// is Default for LCM, which has timesteps of its own.
  Spacing spacing = Spacing::Default;
  std::vector<Step> steps = {};
  /// The standard deviation of the pure noise that text-to-image starts from.
  double initial_deviation = 0;
  /// DDIM clamps its estimate of the clean sample to plus or minus this; 0 if it does not.
  double clip_range = 0;
  /// Sentences for the user on what the sampler ignores.
  Texts notices = {};
};

}  // namespace overpaint

#include "sampling/flow_matching.h"

#include <ATen/core/Tensor.h>

#include <cmath>

#include "base/errors.h"

namespace overpaint {
namespace {

constexpr double kFlowTimesteps = 1000;

/// Pure noise has an infinite sigma. The limit changes its level by less than fp32 can show.
double sigma_of_level(double level) { return level / std::max(1 - level, 1e-8); }

Schedule schedule_of_levels(const std::vector<double>& levels) {
  Schedule schedule{.initial_deviation = 1 + sigma_of_level(levels.front())};
  for (size_t index = 0; index < levels.size(); ++index) {
    const double next = index + 1 < levels.size() ? levels[index + 1] : 0;
    schedule.steps.push_back(
        {sigma_of_level(levels[index]), kFlowTimesteps * levels[index], sigma_of_level(next)});
  }
  return schedule;
}

/// The others extrapolate along sigma, or between timesteps, and fail on the first step from noise.
void require_flow_sampler(Sampler sampler) {
  constexpr std::array kSupported{Sampler::Euler, Sampler::EulerAncestral, Sampler::Dpmpp2m,
                                  Sampler::Dpmpp2mSde};
  if (std::ranges::count(kSupported, sampler) > 0) return;
  Texts names(kSupported.size());
  std::ranges::transform(kSupported, names.begin(), [](Sampler each) { return name_of(each); });
  throw InputError("The ", name_of(sampler), " sampler cannot run a flow model: choose one of ",
                   join(names), ".");
}

}  // namespace

FlowMatching FlowMatching::read(const Config& config) {
  config["_class_name"].expect("FlowMatchEulerDiscreteScheduler");
  config["num_train_timesteps"].expect("1000");
  config["time_shift_type"].expect("exponential");
  for (const char* key : {"invert_sigmas", "stochastic_sampling", "use_karras_sigmas",
                          "use_exponential_sigmas", "use_beta_sigmas"})
    config[key].expect("false");

  FlowMatching flow;
  flow.terminal_level = config["shift_terminal"].number(0);
  if (flow.terminal_level < 0 || flow.terminal_level >= 1)
    config["shift_terminal"].reject("must be at least 0 and below 1");
  flow.has_dynamic_shift = config["use_dynamic_shifting"].flag(false);
  if (!flow.has_dynamic_shift) {
    const double fixed = config["shift"].number(1);
    if (fixed <= 0) config["shift"].reject("must be above 0");
    flow.shift = [fixed](double, int) { return fixed; };
    return flow;
  }
  const int fewest = config["base_image_seq_len"].integer(256);
  const int most = config["max_image_seq_len"].integer(4096, fewest + 1);
  flow.shift = [=, low = config["base_shift"].number(0.5), high = config["max_shift"].number(1.15)](
                   double tokens, int) {
    return std::exp(std::lerp(low, high, (tokens - fewest) / (most - fewest)));
  };
  return flow;
}

std::vector<double> FlowMatching::levels(const ScheduleOptions& options) const {
  require_flow_sampler(options.sampler);
  const double factor =
      shift(static_cast<double>(options.size.area()) / token_side / token_side, options.steps);
  // Another number of steps than the listed one follows the same curve, which ends at 0.
  std::vector<double> curve = listed_levels.empty() ? std::vector{1.0} : listed_levels;
  curve.push_back(0);
  std::vector<double> all(options.steps);
  for (int step = 0; step < options.steps; ++step) {
    const double place = static_cast<double>(step * (std::ssize(curve) - 1)) / options.steps;
    const auto index = static_cast<size_t>(place);
    const double level = std::lerp(curve[index], curve[index + 1], place - std::floor(place));
    all[step] = factor * level / (1 + (factor - 1) * level);
  }
  if (terminal_level > 0 && all.back() < 1) {
    const double stretch = (1 - terminal_level) / (1 - all.back());
    for (double& level : all) level = 1 - (1 - level) * stretch;
  }
  return all;
}

Schedule FlowMatching::schedule(const ScheduleOptions& options) const {
  return schedule_of_levels(levels(options));
}

int FlowMatching::steps_run(int steps, double strength, Profile profile) const {
  if (profile == Profile::A1111) return NoiseProcess::steps_run(steps, strength, profile);
  return steps - static_cast<int>(steps - steps * strength);
}

Schedule FlowMatching::schedule_from(double level, const ScheduleOptions& options) const {
  std::vector<double> rest = levels(options);
  std::erase_if(rest, [level](double other) { return other >= level; });
  rest.insert(rest.begin(), level);
  return schedule_of_levels(rest);
}

double FlowMatching::timestep_after(double fraction) const {
  return kFlowTimesteps * (1 - fraction);
}

double FlowMatching::network_time(double timestep) const {
  return is_reversed ? kFlowTimesteps - timestep : timestep;
}

at::Tensor FlowMatching::add_noise(const at::Tensor& clean, const at::Tensor& noise,
                                   double sigma) const {
  return clean.add(noise, sigma);
}

at::Tensor FlowMatching::scale_input(const at::Tensor& x, double sigma) const {
  return x.div(1 + sigma);
}

at::Tensor FlowMatching::clean_estimate(const at::Tensor& x, const at::Tensor& output,
                                        double sigma) const {
  return scale_input(x, sigma).sub(output, (is_reversed ? -sigma : sigma) / (1 + sigma));
}

}  // namespace overpaint

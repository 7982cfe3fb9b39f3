#include <algorithm>
#include <cmath>
#include <utility>

#include "base/errors.h"
#include "sampling/sigma_table.h"

namespace overpaint {
namespace {

/// diffusers' schedulers fall into four kinds, each of which chooses timesteps in its own way.
enum class Kind : uint8_t { Euler, Multistep, Ddim, Lcm };

Kind kind_of(Sampler sampler) {
  switch (sampler) {
    case Sampler::Ddim: return Kind::Ddim;
    case Sampler::Lcm: return Kind::Lcm;
    case Sampler::Euler:
    case Sampler::EulerAncestral:
    case Sampler::Heun: return Kind::Euler;
    default: return Kind::Multistep;
  }
}

double spaced_timestep(const DiscreteDiffusion& diffusion, Kind kind, int steps, int index) {
  const int trained = diffusion.timesteps;
  if (kind == Kind::Lcm) {
    const int grid = diffusion.lcm_trained_steps;
    const auto skipped = static_cast<int>(index * (static_cast<double>(grid) / steps));
    const int timestep = (grid - skipped) * (trained / grid) - 1;
    return timestep;
  }
  if (diffusion.spacing == Spacing::Trailing) {
    // NumPy's arange finds its stride in this way, and its rounding sends halves to even.
    const double stride = (trained - static_cast<double>(trained) / steps) - trained;
    return std::nearbyint(trained + index * stride) - 1;
  }
  // The multistep schedulers place one more point, and leave out the lowest.
  const int points = kind == Kind::Multistep ? steps + 1 : steps;
  const int place = points - 1 - index;
  if (diffusion.spacing == Spacing::Leading) {
    const int timestep = place * (trained / points) + diffusion.steps_offset;
    return timestep;
  }
  const double timestep = points > 1 ? place * ((trained - 1.0) / (points - 1)) : 0;
  return kind == Kind::Euler ? timestep : std::nearbyint(timestep);
}

void follow_curve(std::vector<Step>& steps, bool karras, Kind kind, const SigmaTable& table) {
  const double from = kind == Kind::Euler ? steps.front().sigma : table.sigma_max();
  const double to = kind == Kind::Euler ? steps.back().sigma : table.sigma_min();
  for (size_t index = 0; Step & step : steps) {
    step.sigma = sigma_on_curve(karras, from, to, index++, steps.size());
    step.timestep = table.timestep_of(step.sigma);
    if (kind == Kind::Multistep) {
      step.timestep = karras ? std::nearbyint(step.timestep) : std::floor(step.timestep);
    }
  }
}

void set_targets(std::vector<Step>& steps, const DiscreteDiffusion& diffusion, Kind kind,
                 const SigmaTable& table) {
  for (size_t index = 0; index + 1 < steps.size(); ++index) {
    steps[index].target = steps[index + 1].sigma;
  }
  if (kind != Kind::Ddim) return;
  const int stride = diffusion.timesteps / static_cast<int>(steps.size());
  for (Step& step : steps) {
    const bool clean = step.timestep < stride && diffusion.ddim_ends_clean;
    step.target = clean ? 0 : table.at(step.timestep - stride);
  }
}

}  // namespace

Schedule diffusers_schedule(DiscreteDiffusion diffusion, Sampler sampler, Spacing spacing,
                            int steps) {
  const Kind kind = kind_of(sampler);
  diffusion.use_spacing(spacing);
  if (diffusion.spacing == Spacing::Default)
    diffusion.spacing = kind == Kind::Ddim ? Spacing::Leading : Spacing::Linspace;
  // Each of diffusers' schedulers ignores the options that it does not have.
  if (kind == Kind::Ddim || kind == Kind::Lcm || sampler == Sampler::EulerAncestral)
    diffusion.sigma_curve = Spacing::Default;
  if (kind == Kind::Lcm) diffusion.spacing = Spacing::Default;
  const bool has_curve = diffusion.sigma_curve != Spacing::Default;
  Schedule schedule{.spacing = has_curve ? diffusion.sigma_curve : diffusion.spacing,
                    .clip_range = diffusion.clip_range};
  if (sampler == Sampler::Heun && std::exchange(diffusion.zero_terminal_snr, false)) {
    schedule.notices.emplace_back(
        "The heun sampler ignores this model's zero terminal SNR, as it does in diffusers.");
  }

  const int max_steps = kind == Kind::Lcm ? diffusion.lcm_trained_steps
                                          : diffusion.timesteps - (kind == Kind::Multistep ? 1 : 0);
  if (steps > max_steps) {
    throw InputError("The ", name_of(sampler), " sampler takes at most ", max_steps,
                     " steps with this model, not ", steps, ".");
  }

  const SigmaTable table(diffusion);
  for (int index = 0; index < steps; ++index) {
    const double timestep = spaced_timestep(diffusion, kind, steps, index);
    schedule.steps.push_back({table.at(timestep), timestep});
  }
  if (has_curve) follow_curve(schedule.steps, schedule.spacing == Spacing::Karras, kind, table);
  set_targets(schedule.steps, diffusion, kind, table);

  const double first = schedule.steps.front().sigma;
  const bool plain = kind == Kind::Euler && diffusion.spacing != Spacing::Leading;
  schedule.initial_deviation = plain ? first : std::hypot(first, 1);
  return schedule;
}

}  // namespace overpaint

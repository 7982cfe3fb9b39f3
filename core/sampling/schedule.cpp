#include "sampling/schedule.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "sampling/sigma_table.h"

namespace overpaint {
namespace {

/// diffusers' schedulers fall into four kinds, each with its own idea of the timesteps.
enum class Kind : uint8_t { Euler, Multistep, Ddim, Lcm };

Kind kind_of(const std::string& sampler) {
  if (sampler == "ddim") return Kind::Ddim;
  if (sampler == "lcm") return Kind::Lcm;
  return sampler.starts_with("dpmpp") || sampler == "unipc" ? Kind::Multistep : Kind::Euler;
}

double spaced_timestep(const Diffusion& diffusion, Kind kind, int steps, int index) {
  const int trained = diffusion.timesteps;
  if (kind == Kind::Lcm) {
    const int grid = diffusion.lcm_trained_steps;
    const auto skipped = static_cast<int>(index * (static_cast<double>(grid) / steps));
    const int timestep = (grid - skipped) * (trained / grid) - 1;
    return timestep;
  }
  if (diffusion.spacing == "trailing") {
    // NumPy's arange finds its stride in this way, and its rounding sends halves to even.
    const double stride = (trained - static_cast<double>(trained) / steps) - trained;
    return std::nearbyint(trained + index * stride) - 1;
  }
  // The multistep schedulers place one more point, and leave out the lowest.
  const int points = kind == Kind::Multistep ? steps + 1 : steps;
  const int place = points - 1 - index;
  if (diffusion.spacing == "leading") {
    const int timestep = place * (trained / points) + diffusion.steps_offset;
    return timestep;
  }
  const double timestep = points > 1 ? place * ((trained - 1.0) / (points - 1)) : 0;
  return kind == Kind::Euler ? timestep : std::nearbyint(timestep);
}

void follow_curve(std::vector<Step>& steps, bool karras, Kind kind, const SigmaTable& table) {
  const double most = kind == Kind::Euler ? steps.front().sigma : table.most();
  const double least = kind == Kind::Euler ? steps.back().sigma : table.least();
  for (size_t index = 0; Step & step : steps) {
    step.sigma = sigma_on_curve(karras, most, least, index++, steps.size());
    step.timestep = table.timestep_of(step.sigma);
    if (kind == Kind::Multistep) {
      step.timestep = karras ? std::nearbyint(step.timestep) : std::floor(step.timestep);
    }
  }
}

void aim(std::vector<Step>& steps, const Diffusion& diffusion, Kind kind, const SigmaTable& table) {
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

Schedule make_schedule(const Diffusion& trained, const std::string& sampler,
                       const std::string& name, int steps) {
  Diffusion diffusion = trained;
  const Kind kind = kind_of(sampler);
  diffusion.use_schedule(name);
  if (diffusion.spacing.empty()) diffusion.spacing = kind == Kind::Ddim ? "leading" : "linspace";
  // What these schedulers do not have, they ignore.
  if (kind == Kind::Ddim || kind == Kind::Lcm || sampler == "euler_a")
    diffusion.sigma_curve.clear();
  if (kind == Kind::Lcm) diffusion.spacing.clear();
  if (sampler == "heun") diffusion.zero_terminal_snr = false;

  const int most_steps = kind == Kind::Lcm
                             ? diffusion.lcm_trained_steps
                             : diffusion.timesteps - (kind == Kind::Multistep ? 1 : 0);
  if (steps > most_steps) {
    throw InputError("The ", sampler, " sampler takes at most ", most_steps,
                     " steps with this model, not ", steps, ".");
  }

  const SigmaTable table(diffusion);
  Schedule schedule{diffusion.sigma_curve.empty() ? diffusion.spacing : diffusion.sigma_curve, {}};
  for (int index = 0; index < steps; ++index) {
    const double timestep = spaced_timestep(diffusion, kind, steps, index);
    schedule.steps.push_back({table.at(timestep), timestep});
  }
  if (!diffusion.sigma_curve.empty()) {
    follow_curve(schedule.steps, diffusion.sigma_curve == "karras", kind, table);
  }
  aim(schedule.steps, diffusion, kind, table);

  const double first = schedule.steps.front().sigma;
  const bool plain = kind == Kind::Euler && diffusion.spacing != "leading";
  schedule.initial_deviation = plain ? first : std::hypot(first, 1);
  return schedule;
}

}  // namespace overpaint

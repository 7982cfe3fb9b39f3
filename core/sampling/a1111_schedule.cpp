#include "sampling/schedule.h"
#include "sampling/sigma_table.h"

namespace overpaint {
namespace {

std::string nearest_schedule(const std::string& name, const std::string& sampler) {
  if (name == "leading") return "linspace";
  if (name == "trailing") return "sgm_uniform";
  if (!name.empty()) return name;
  if (sampler == "dpmpp_2m" || sampler == "dpmpp_sde") return "karras";
  return sampler.starts_with("dpmpp") ? "exponential" : "linspace";
}

}  // namespace

Schedule make_a1111_schedule(const Diffusion& diffusion, const std::string& sampler,
                             const std::string& name, int steps) {
  if (sampler == "ddim" || sampler == "unipc" || sampler == "lcm") {
    return make_schedule(diffusion, sampler, name == "sgm_uniform" ? "trailing" : name, steps);
  }
  Schedule schedule{nearest_schedule(name, sampler), {}};
  const std::string& kind = schedule.name;

  // This sampler's schedule is made with one more point, and loses its lowest.
  const int points = sampler == "dpmpp_3m_sde" ? steps + 1 : steps;
  const double intervals = kind == "sgm_uniform" ? points : std::max(points - 1, 1);
  const SigmaTable table(diffusion);
  for (int index = 0; index < steps; ++index) {
    const double sigma =
        kind == "karras" || kind == "exponential"
            ? sigma_on_curve(kind == "karras", table.most(), table.least(), index, points)
            : table.geometric_at((diffusion.timesteps - 1) * (1 - index / intervals));
    if (index > 0) {
      Step& before = schedule.steps.back();
      before.target = sigma;
      before.middle_timestep = table.timestep_of(std::sqrt(before.sigma * sigma));
    }
    schedule.steps.push_back({sigma, table.timestep_of(sigma)});
  }
  schedule.initial_deviation = schedule.steps.front().sigma;
  return schedule;
}

}  // namespace overpaint

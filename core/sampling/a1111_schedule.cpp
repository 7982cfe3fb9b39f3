#include "sampling/sigma_table.h"

namespace overpaint {
namespace {

Spacing nearest_a1111_spacing(Spacing spacing, Sampler sampler) {
  if (spacing == Spacing::Leading) return Spacing::Linspace;
  if (spacing == Spacing::Trailing) return Spacing::SgmUniform;
  if (spacing != Spacing::Default) return spacing;
  if (sampler == Sampler::Dpmpp2m || sampler == Sampler::DpmppSde) return Spacing::Karras;
  const bool is_multistep_sde = sampler == Sampler::Dpmpp2mSde || sampler == Sampler::Dpmpp3mSde;
  return is_multistep_sde ? Spacing::Exponential : Spacing::Linspace;
}

}  // namespace

Schedule a1111_schedule(const DiscreteDiffusion& diffusion, Sampler sampler, Spacing spacing,
                        int steps) {
  if (sampler == Sampler::Ddim || sampler == Sampler::UniPc || sampler == Sampler::Lcm) {
    if (spacing == Spacing::SgmUniform) spacing = Spacing::Trailing;
    return diffusers_schedule(diffusion, sampler, spacing, steps);
  }
  Schedule schedule{nearest_a1111_spacing(spacing, sampler)};
  const bool is_karras = schedule.spacing == Spacing::Karras;

  // A1111 makes this sampler's schedule with one more point, and leaves out the lowest.
  const int points = sampler == Sampler::Dpmpp3mSde ? steps + 1 : steps;
  const double intervals =
      schedule.spacing == Spacing::SgmUniform ? points : std::max(points - 1, 1);
  const SigmaTable table(diffusion);
  for (int index = 0; index < steps; ++index) {
    const double sigma =
        is_karras || schedule.spacing == Spacing::Exponential
            ? sigma_on_curve(is_karras, table.sigma_max(), table.sigma_min(), index, points)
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

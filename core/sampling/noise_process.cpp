#include "sampling/noise_process.h"

#include <cmath>

namespace overpaint {

Schedule NoiseProcess::schedule_from(double level, const ScheduleOptions& options) const {
  Schedule rest = schedule(options);
  const auto distance = [level](const Step& step) { return std::abs(step.noise_level() - level); };
  rest.steps.erase(rest.steps.begin(), std::ranges::min_element(rest.steps, {}, distance));
  return rest;
}

}  // namespace overpaint

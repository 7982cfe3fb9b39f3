#pragma once

#include <algorithm>
#include <cmath>

#include "sampling/discrete_diffusion.h"

namespace overpaint {

/// The noise levels that a model was trained on, with interpolation between them.
class SigmaTable {
 public:
  explicit SigmaTable(const DiscreteDiffusion& diffusion) : sigmas_(diffusion.sigmas()) {}

  double sigma_min() const { return sigmas_.front(); }
  double sigma_max() const { return sigmas_.back(); }

  /// The sigma of a timestep, interpolated linearly as in diffusers.
  double at(double timestep) const {
    const auto last = static_cast<double>(sigmas_.size() - 1);
    const double low = std::clamp(std::floor(timestep), 0.0, last - 1);
    const auto index = static_cast<size_t>(low);
    return std::lerp(sigmas_[index], sigmas_[index + 1], std::clamp(timestep - low, 0.0, 1.0));
  }

  /// The sigma of a timestep, interpolated in log space as in k-diffusion.
  double geometric_at(double timestep) const {
    const double low = std::floor(timestep);
    return at(low) * std::pow(at(low + 1) / at(low), timestep - low);
  }

  double timestep_of(double sigma) const {
    const auto log_of = [](float level) -> double { return std::log(level); };
    const auto high = std::ranges::upper_bound(sigmas_.begin() + 1, sigmas_.end() - 1,
                                               std::log(sigma), {}, log_of);
    const double part = (std::log(sigma) - log_of(high[-1])) / (log_of(*high) - log_of(high[-1]));
    return static_cast<double>(high - sigmas_.begin() - 1) + std::clamp(part, 0.0, 1.0);
  }

 private:
  std::vector<float> sigmas_;
};

/// Point `index` of `count` on the curve of Karras et al., "Elucidating the Design Space of
/// Diffusion-Based Generative Models", or else of equal steps in log sigma.
inline double sigma_on_curve(bool karras, double from, double to, size_t index, size_t count) {
  constexpr double kRho = 7;
  const double ramp =
      static_cast<double>(index) / static_cast<double>(std::max<size_t>(count - 1, 1));
  if (!karras) return std::exp(std::lerp(std::log(from), std::log(to), ramp));
  return std::pow(std::lerp(std::pow(from, 1 / kRho), std::pow(to, 1 / kRho), ramp), kRho);
}

}  // namespace overpaint

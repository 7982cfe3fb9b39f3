#include "sampling/samplers.h"

#include <ATen/TensorOperators.h>

#include <stdexcept>

namespace overpaint {
namespace {

using at::Tensor;

/// Follows the straight line from `x` to the estimate until noise of `target` is left.
Tensor move_to(double target, const Tensor& x, const Tensor& estimate, const Step& step) {
  return estimate + (x - estimate) * (target / step.sigma);
}

/// The part of `target` that an ancestral step replaces by fresh noise.
double ancestral_noise(const Step& step) {
  return step.target * std::sqrt(std::max(0.0, 1 - std::pow(step.target / step.sigma, 2)));
}

double sigma_down(double target, double up) { return std::sqrt(target * target - up * up); }

/// A step's length in log sigma.
double length(const Step& step) { return std::log(step.sigma / step.target); }

Tensor euler(Tensor x, const Sampling& run) {
  for (const Step& step : run.steps) {
    const Tensor estimate = run.denoise(x, step);
    x = move_to(step.target, x, estimate, step);
    run.step_done(estimate);
  }
  return x;
}

Tensor euler_ancestral(Tensor x, const Sampling& run) {
  for (const Step& step : run.steps) {
    const Tensor estimate = run.denoise(x, step);
    const double sigma_up = ancestral_noise(step);
    x = move_to(sigma_down(step.target, sigma_up), x, estimate, step) + run.noise() * sigma_up;
    run.step_done(estimate);
  }
  return x;
}

Tensor heun(Tensor x, const Sampling& run) {
  for (size_t index = 0; index < run.steps.size(); ++index) {
    const Step& step = run.steps[index];
    const Tensor estimate = run.denoise(x, step);
    const Tensor trial = move_to(step.target, x, estimate, step);
    if (index + 1 == run.steps.size()) {
      x = trial;
    } else {
      const Tensor slope_here = (x - estimate) / step.sigma;
      const Tensor slope_there = (trial - run.denoise(trial, run.steps[index + 1])) / step.target;
      x = x + (slope_here + slope_there) * ((step.target - step.sigma) / 2);
    }
    run.step_done(estimate);
  }
  return x;
}

/// Song et al., "Denoising Diffusion Implicit Models". diffusers keeps the latents at unit variance
/// and may start a step at another level than the last one reached, hence the change of scale.
Tensor ddim(Tensor x, const Sampling& run) {
  for (size_t index = 0; index < run.steps.size(); ++index) {
    const Step& step = run.steps[index];
    const Tensor estimate = run.denoise(x, step);
    const double sigma_up = run.eta * ancestral_noise(step);
    x = move_to(sigma_down(step.target, sigma_up), x, estimate, step);
    // diffusers clips the estimate, but keeps the direction that the unclipped one gave.
    if (run.clip_range > 0) x = x + (estimate.clamp(-run.clip_range, run.clip_range) - estimate);
    if (run.eta > 0) x = x + run.noise() * sigma_up;
    const double next = index + 1 < run.steps.size() ? run.steps[index + 1].sigma : 0;
    x = x * (std::hypot(next, 1) / std::hypot(step.target, 1));
    run.step_done(estimate);
  }
  return x;
}

/// The estimate carried on to the middle of step `index`, from its change over the step before.
Tensor at_midpoint(const Tensor& estimate, const Tensor& previous, std::span<const Step> steps,
                   size_t index) {
  if (index == 0 || steps[index].target == 0 || length(steps[index - 1]) == 0) return estimate;
  return estimate + (estimate - previous) * (length(steps[index]) / length(steps[index - 1]) / 2);
}

/// Lu et al., "DPM-Solver++", in its second-order multistep form.
template <bool Stochastic>
Tensor dpmpp_2m(Tensor x, const Sampling& run) {
  Tensor previous;
  for (size_t index = 0; index < run.steps.size(); ++index) {
    const Step& step = run.steps[index];
    const Tensor estimate = run.denoise(x, step);
    const double sigma_up = Stochastic ? ancestral_noise(step) : 0;
    x = move_to(sigma_down(step.target, sigma_up), x,
                at_midpoint(estimate, previous, run.steps, index), step);
    if (Stochastic) x = x + run.noise() * sigma_up;
    previous = estimate;
    run.step_done(estimate);
  }
  return x;
}

/// DPM-Solver++ in its stochastic two-stage form. Both stages take their noise from one Brownian
/// path over sigma, so the second draw includes the first.
Tensor dpmpp_sde(Tensor x, const Sampling& run) {
  const auto jump = [&](const Step& step, const Tensor& estimate, const Tensor& noise) {
    const double sigma_up = ancestral_noise(step);
    return move_to(sigma_down(step.target, sigma_up), x, estimate, step) + noise * sigma_up;
  };
  for (const Step& step : run.steps) {
    const Tensor estimate = run.denoise(x, step);
    if (step.target == 0) {
      x = estimate;
    } else {
      const double middle = std::sqrt(step.sigma * step.target);
      const double fraction = (step.sigma - middle) / (step.sigma - step.target);
      const Tensor early = run.noise();
      const Tensor halfway = jump({step.sigma, step.timestep, middle}, estimate, early);
      x = jump(step, run.denoise(halfway, {middle, step.middle_timestep}),
               early * std::sqrt(fraction) + run.noise() * std::sqrt(1 - fraction));
    }
    run.step_done(estimate);
  }
  return x;
}

/// The slope and curvature terms of step `index`. `history` ends with that step's estimate.
Tensor third_order_term(const std::array<Tensor, 3>& history, std::span<const Step> steps,
                        size_t index) {
  const double h = length(steps[index]);
  const double slope_weight = std::expm1(-2 * h) / (2 * h) + 1;
  const double near = length(steps[index - 1]) / h;
  const Tensor slope = (history[2] - history[1]) / near;
  if (index == 1) return slope * slope_weight;
  const double far = length(steps[index - 2]) / h;
  const Tensor curvature = (slope - (history[1] - history[0]) / far) / (near + far);
  return (slope + curvature * near) * slope_weight - curvature * (slope_weight / (2 * h) - 0.5);
}

Tensor dpmpp_3m_sde(Tensor x, const Sampling& run) {
  std::array<Tensor, 3> history;
  for (size_t index = 0; index < run.steps.size(); ++index) {
    const Step& step = run.steps[index];
    history = {history[1], history[2], run.denoise(x, step)};
    const double sigma_up = ancestral_noise(step);
    x = move_to(sigma_down(step.target, sigma_up), x, history[2], step) + run.noise() * sigma_up;
    if (index > 0 && step.target > 0) x = x + third_order_term(history, run.steps, index);
    run.step_done(history[2]);
  }
  return x;
}

/// UniPC's better estimate for step `index`, once the network has run at the step's end.
/// `history` holds the estimates at the starts of the step before, of this one and of the next.
Tensor corrected(const std::array<Tensor, 3>& history, std::span<const Step> steps, size_t index) {
  const auto& [before, start, end] = history;
  const double h = length(steps[index]);
  if (index == 0 || h == 0 || length(steps[index - 1]) == 0) return (start + end) / 2;
  const double ratio = -length(steps[index - 1]) / h;
  const double phi = std::expm1(-h);
  const double first = (-phi / h - 1) / phi;
  const double second = 2 * ((phi / h + 1) / h - 0.5) / phi;
  const double weight = (first - second) / (1 - ratio);
  return start + (before - start) * (weight / ratio) + (end - start) * (first - weight);
}

/// Zhao et al., "UniPC", of second order with the B2(h) variant.
Tensor unipc(Tensor x, const Sampling& run) {
  std::array<Tensor, 3> history;
  Tensor start;
  for (size_t index = 0; index < run.steps.size(); ++index) {
    const Step& step = run.steps[index];
    history = {history[1], history[2], run.denoise(x, step)};
    start = index == 0 ? x
                       : move_to(step.sigma, start, corrected(history, run.steps, index - 1),
                                 run.steps[index - 1]);
    x = move_to(step.target, start, at_midpoint(history[2], history[1], run.steps, index), step);
    run.step_done(history[2]);
  }
  return x;
}

/// Luo et al., "Latent Consistency Models".
Tensor lcm(Tensor x, const Sampling& run) {
  constexpr double kSigmaData = 0.5;
  for (const Step& step : run.steps) {
    const Tensor estimate = run.denoise(x, step);
    const double time = 10 * step.timestep;
    const double norm = std::hypot(time, kSigmaData);
    x = estimate * (time / norm) + x * (std::pow(kSigmaData / norm, 2) / std::hypot(step.sigma, 1));
    if (step.target > 0) x = x + run.noise() * step.target;
    run.step_done(estimate);
  }
  return x;
}

}  // namespace

Tensor sample(Sampler sampler, const Tensor& x, const Sampling& sampling) {
  switch (sampler) {
    case Sampler::Euler: return euler(x, sampling);
    case Sampler::EulerAncestral: return euler_ancestral(x, sampling);
    case Sampler::Ddim: return ddim(x, sampling);
    case Sampler::Dpmpp2m: return dpmpp_2m<false>(x, sampling);
    case Sampler::Dpmpp2mSde: return dpmpp_2m<true>(x, sampling);
    case Sampler::Heun: return heun(x, sampling);
    case Sampler::UniPc: return unipc(x, sampling);
    case Sampler::Lcm: return lcm(x, sampling);
    case Sampler::DpmppSde: return dpmpp_sde(x, sampling);
    case Sampler::Dpmpp3mSde: return dpmpp_3m_sde(x, sampling);
  }
  throw std::logic_error("The setting sampler has a value that no sampler is named.");
}

}  // namespace overpaint

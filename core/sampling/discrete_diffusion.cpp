#include "sampling/discrete_diffusion.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/rsub.h>

#include <map>
#include <nlohmann/json.hpp>

namespace overpaint {
namespace {

const std::map<Sampler, std::string>& scheduler_classes() {
  static const std::map<Sampler, std::string> classes = {
      {Sampler::Euler, "EulerDiscreteScheduler"},
      {Sampler::EulerAncestral, "EulerAncestralDiscreteScheduler"},
      {Sampler::Ddim, "DDIMScheduler"},
      {Sampler::Heun, "HeunDiscreteScheduler"},
      {Sampler::UniPc, "UniPCMultistepScheduler"},
      {Sampler::Lcm, "LCMScheduler"}};
  return classes;
}

Sampler nearest_sampler(const Config& config) {
  for (const auto& [sampler, name] : scheduler_classes()) {
    if (name == config["_class_name"].text("")) return sampler;
  }
  const bool is_stochastic = config["algorithm_type"].text("").starts_with("sde");
  return is_stochastic ? Sampler::Dpmpp2mSde : Sampler::Dpmpp2m;
}

/// Lin et al., "Common Diffusion Noise Schedules and Sample Steps are Flawed", algorithm 1.
at::Tensor with_zero_terminal_snr(const at::Tensor& alphas_cumprod) {
  const at::Tensor root = alphas_cumprod.sqrt();
  const at::Tensor shifted = root.sub(root[-1]).mul(root[0].div(root[0].sub(root[-1]))).square();
  const at::Tensor alphas =
      at::cat({shifted.slice(0, 0, 1), shifted.slice(0, 1).div(shifted.slice(0, 0, -1))});
  at::Tensor rescaled = at::rsub(at::rsub(alphas, 1), 1).cumprod(0);
  rescaled[-1].fill_(0x1p-24);
  return rescaled;
}

}  // namespace

DiscreteDiffusion DiscreteDiffusion::read(const Config& config) {
  DiscreteDiffusion diffusion;
  if (config["prediction_type"].text("") == "v_prediction") {
    diffusion.prediction = Prediction::Velocity;
  } else {
    config["prediction_type"].expect("epsilon");
  }
  config["trained_betas"].expect("null");
  config["sigma_data"].expect("null");
  diffusion.timesteps = config["num_train_timesteps"].integer(1000, 2, 100'000);
  diffusion.beta_start = config["beta_start"].number(0.0001);
  diffusion.beta_end = config["beta_end"].number(0.02);
  if (diffusion.beta_start <= 0 || diffusion.beta_end < diffusion.beta_start ||
      diffusion.beta_end >= 1) {
    config["beta_start"].reject("betas must rise from above 0 to below 1");
  }
  diffusion.linear_betas = config["beta_schedule"].text("linear") == "linear";
  if (!diffusion.linear_betas) config["beta_schedule"].expect("scaled_linear");
  diffusion.zero_terminal_snr = config["rescale_betas_zero_snr"].flag(false);

  diffusion.sampler = nearest_sampler(config);
  const std::string spacing = config["timestep_spacing"].text("");
  if (spacing != "leading" && spacing != "trailing") config["timestep_spacing"].expect("linspace");
  diffusion.spacing = spacing_named(spacing);
  if (config["use_karras_sigmas"].flag(false)) diffusion.sigma_curve = Spacing::Karras;
  if (config["use_exponential_sigmas"].flag(false)) diffusion.sigma_curve = Spacing::Exponential;
  if (config["clip_sample"].flag(false)) {
    diffusion.clip_range = config["clip_sample_range"].number(1);
    if (diffusion.clip_range <= 0) config["clip_sample_range"].reject("must be above 0");
  }
  diffusion.steps_offset = config["steps_offset"].integer(0, 0, 1);
  diffusion.ddim_ends_clean = config["set_alpha_to_one"].flag(true);
  diffusion.lcm_trained_steps = config["original_inference_steps"].integer(
      std::min(50, diffusion.timesteps), 1, diffusion.timesteps);
  return diffusion;
}

Json DiscreteDiffusion::config() const {
  const auto own_class = scheduler_classes().find(sampler);
  const bool is_dpm_solver = own_class == scheduler_classes().end();
  Json config = {
      {"_class_name", is_dpm_solver ? "DPMSolverMultistepScheduler" : own_class->second},
      {"prediction_type", prediction == Prediction::Velocity ? "v_prediction" : "epsilon"},
      {"num_train_timesteps", timesteps},
      {"beta_start", beta_start},
      {"beta_end", beta_end},
      {"beta_schedule", linear_betas ? "linear" : "scaled_linear"},
      {"rescale_betas_zero_snr", zero_terminal_snr},
      {"steps_offset", steps_offset},
      {"clip_sample", clip_range > 0},
      {"set_alpha_to_one", ddim_ends_clean},
      {"original_inference_steps", lcm_trained_steps}};
  if (sampler == Sampler::Dpmpp2mSde) config["algorithm_type"] = "sde-dpmsolver++";
  if (spacing != Spacing::Default) config["timestep_spacing"] = name_of(spacing);
  if (sigma_curve != Spacing::Default) config["use_" + name_of(sigma_curve) + "_sigmas"] = true;
  if (clip_range > 0) config["clip_sample_range"] = clip_range;
  return config;
}

void DiscreteDiffusion::use_spacing(Spacing choice) {
  if (choice == Spacing::Karras || choice == Spacing::Exponential) {
    sigma_curve = choice;
  } else if (choice != Spacing::Default) {
    spacing = choice;
    sigma_curve = Spacing::Default;
  }
}

// These are diffusers' own fp32 operations: some schedulers truncate a timestep that they find
// from a sigma, so the last bit can decide which one the network is given.
std::vector<float> DiscreteDiffusion::sigmas() const {
  const at::Tensor betas =
      linear_betas ? at::linspace(beta_start, beta_end, timesteps)
                   : at::linspace(std::sqrt(beta_start), std::sqrt(beta_end), timesteps).square();
  at::Tensor alphas_cumprod = at::rsub(betas, 1).cumprod(0);
  if (zero_terminal_snr) alphas_cumprod = with_zero_terminal_snr(alphas_cumprod);
  const at::Tensor levels = at::rsub(alphas_cumprod, 1).div(alphas_cumprod).sqrt();
  return {levels.const_data_ptr<float>(), levels.const_data_ptr<float>() + timesteps};
}

Schedule DiscreteDiffusion::schedule(const ScheduleOptions& options) const {
  if (options.profile == Profile::A1111)
    return a1111_schedule(*this, options.sampler, options.spacing, options.steps);
  return diffusers_schedule(*this, options.sampler, options.spacing, options.steps);
}

double DiscreteDiffusion::timestep_after(double fraction) const {
  return std::nearbyint(timesteps - fraction * timesteps);
}

at::Tensor DiscreteDiffusion::add_noise(const at::Tensor& clean, const at::Tensor& noise,
                                        double sigma) const {
  return clean.add(noise, sigma);
}

at::Tensor DiscreteDiffusion::scale_input(const at::Tensor& x, double sigma) const {
  return x.div(std::hypot(sigma, 1));
}

at::Tensor DiscreteDiffusion::clean_estimate(const at::Tensor& x, const at::Tensor& output,
                                             double sigma) const {
  if (prediction == Prediction::Epsilon) return x.sub(output, sigma);
  return scale_input(x, sigma).sub(output, sigma).div(std::hypot(sigma, 1));
}

std::string DiscreteDiffusion::prediction_name() const {
  const std::string name = prediction == Prediction::Epsilon ? "epsilon" : "v";
  return zero_terminal_snr ? name + "_zero_snr" : name;
}

}  // namespace overpaint

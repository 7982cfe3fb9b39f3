#include "sampling/diffusion.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/rsub.h>

#include <map>
#include <nlohmann/json.hpp>

namespace overpaint {
namespace {

const std::map<std::string, std::string>& scheduler_classes() {
  static const std::map<std::string, std::string> classes = {
      {"euler", "EulerDiscreteScheduler"},
      {"euler_a", "EulerAncestralDiscreteScheduler"},
      {"ddim", "DDIMScheduler"},
      {"heun", "HeunDiscreteScheduler"},
      {"unipc", "UniPCMultistepScheduler"},
      {"lcm", "LCMScheduler"}};
  return classes;
}

std::string nearest_sampler(const Config& config) {
  for (const auto& [sampler, name] : scheduler_classes()) {
    if (name == config["_class_name"].text("")) return sampler;
  }
  return config["algorithm_type"].text("").starts_with("sde") ? "dpmpp_2m_sde" : "dpmpp_2m";
}

/// Lin et al., "Common Diffusion Noise Schedules and Sample Steps are Flawed", algorithm 1.
at::Tensor with_zero_terminal_snr(const at::Tensor& signal) {
  const at::Tensor root = signal.sqrt();
  const at::Tensor shifted = root.sub(root[-1]).mul(root[0].div(root[0].sub(root[-1]))).square();
  const at::Tensor alphas =
      at::cat({shifted.slice(0, 0, 1), shifted.slice(0, 1).div(shifted.slice(0, 0, -1))});
  at::Tensor rescaled = at::rsub(at::rsub(alphas, 1), 1).cumprod(0);
  rescaled[-1].fill_(0x1p-24);
  return rescaled;
}

}  // namespace

Diffusion Diffusion::read(const Config& config) {
  Diffusion diffusion;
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
  diffusion.spacing = config["timestep_spacing"].text("");
  if (diffusion.spacing != "leading" && diffusion.spacing != "trailing") {
    config["timestep_spacing"].expect("linspace");
  }
  if (config["use_karras_sigmas"].flag(false)) diffusion.sigma_curve = "karras";
  if (config["use_exponential_sigmas"].flag(false)) diffusion.sigma_curve = "exponential";
  diffusion.steps_offset = config["steps_offset"].integer(0, 0, 1);
  diffusion.ddim_ends_clean = config["set_alpha_to_one"].flag(true);
  diffusion.lcm_trained_steps = config["original_inference_steps"].integer(
      std::min(50, diffusion.timesteps), 1, diffusion.timesteps);
  return diffusion;
}

Json Diffusion::config() const {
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
      {"clip_sample", false},
      {"set_alpha_to_one", ddim_ends_clean},
      {"original_inference_steps", lcm_trained_steps}};
  if (sampler.ends_with("sde")) config["algorithm_type"] = "sde-dpmsolver++";
  if (!spacing.empty()) config["timestep_spacing"] = spacing;
  if (!sigma_curve.empty()) config["use_" + sigma_curve + "_sigmas"] = true;
  return config;
}

void Diffusion::use_schedule(const std::string& name) {
  if (name == "karras" || name == "exponential") {
    sigma_curve = name;
  } else if (!name.empty()) {
    spacing = name;
    sigma_curve.clear();
  }
}

// These are diffusers' own fp32 operations: some schedulers truncate a timestep that they find
// from a sigma, so the last bit can decide which one the network is given.
std::vector<float> Diffusion::sigmas() const {
  const at::Tensor betas =
      linear_betas ? at::linspace(beta_start, beta_end, timesteps)
                   : at::linspace(std::sqrt(beta_start), std::sqrt(beta_end), timesteps).square();
  at::Tensor signal = at::rsub(betas, 1).cumprod(0);
  if (zero_terminal_snr) signal = with_zero_terminal_snr(signal);
  const at::Tensor levels = at::rsub(signal, 1).div(signal).sqrt();
  return {levels.const_data_ptr<float>(), levels.const_data_ptr<float>() + timesteps};
}

}  // namespace overpaint

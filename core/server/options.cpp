#include "server/options.h"

namespace overpaint::server {
namespace {

/// The options that are followed, with their values until a client sets them.
Json usual_options(const std::string& model) {
  return {{"sd_model_checkpoint", model},
          {"sd_vae", "Automatic"},
          {"CLIP_stop_at_last_layers", 1},
          {"eta_ddim", 0},
          {"emphasis", "Original"}};
}

void refuse_unsupported_options(Fields& options) {
  for (const char* name :
       {"eta_noise_seed_delta", "token_merging_ratio", "token_merging_ratio_img2img",
        "token_merging_ratio_hr", "s_min_uncond", "skip_early_cond", "img2img_extra_noise",
        "s_churn", "s_tmin", "s_tmax", "face_restoration", "tiling", "img2img_color_correction",
        "img2img_fix_steps", "sgm_noise_multiplier", "always_discard_next_to_last_sigma",
        "sigma_min", "sigma_max", "rho"})
    options.require_default(name, {0});
  for (const char* name :
       {"eta_ancestral", "s_noise", "initial_noise_multiplier", "inpainting_mask_weight"})
    options.require_default(name, {1});
  options.require_default("randn_source", {"GPU", "NV"});
  options.require_default("sd_hypernetwork", {"None"});
  options.require_default("sd_lora", {"None"});
  options.require_default("upscaler_for_img2img", {"None"});
  options.require_default("forge_additional_modules");
}

}  // namespace

Json Options::all() {
  Json options = usual_options(models_.default_name());
  options["samples_format"] = "png";
  const std::scoped_lock lock(mutex_);
  options.update(chosen_);
  return options;
}

void Options::set(Fields changes) {
  request_with(changes.all(), changes.path_of(""));
  const Json usual = usual_options(models_.default_name());
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, value] : usual.items()) {
    // A client that posts back what it has read goes on following the default model.
    if (changes.value(name) == value) {
      chosen_.erase(name);
    } else if (changes.text(name)) {
      chosen_[name] = changes.value(name);
    }
  }
}

Request Options::request_with(const Json& overrides, const std::string& prefix) {
  Json merged = [this] {
    const std::scoped_lock lock(mutex_);
    return chosen_;
  }();
  for (const auto& [name, value] : overrides.items()) {
    if (!value.is_null()) merged[name] = value;
  }
  Fields options(std::move(merged), prefix);
  refuse_unsupported_options(options);

  std::optional<std::string> model = options.text("sd_model_checkpoint");
  if (model) model = models_.find("checkpoint", *model, options.path_of("sd_model_checkpoint"));
  Request request = models_.defaults_for(model);
  request.profile = "a1111";
  const std::string vae = options.text("sd_vae").value_or("Automatic");
  if (vae == "None") {
    request.vae.reset();
  } else if (vae != "Automatic") {
    request.vae = models_.find("vae", vae, options.path_of("sd_vae"));
  }
  if (options.number("CLIP_stop_at_last_layers") != 1)
    options.assign("CLIP_stop_at_last_layers", "clip-skip", request);
  options.assign("eta_ddim", "eta", request);
  if (options.choice("emphasis", {"Original", "No norm"}, 0) == 1) request.emphasis = "no_norm";
  return request;
}

}  // namespace overpaint::server

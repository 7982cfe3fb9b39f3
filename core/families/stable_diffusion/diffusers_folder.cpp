#include "families/stable_diffusion/diffusers_folder.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/errors.h"
#include "families/stable_diffusion/folder_tokenizer.h"
#include "models/folder_files.h"
#include "weights/dialects.h"

namespace overpaint::stable_diffusion {
namespace {

/// The endings of the text_encoder and tokenizer folders that the model has.
std::vector<std::string> text_suffixes(const Config& index) {
  std::vector<std::string> suffixes;
  for (const std::string suffix : {"", "_2"}) {
    if (index["text_encoder" + suffix].spread(2).front().is_set()) suffixes.push_back(suffix);
  }
  if (suffixes.empty()) index["text_encoder"].reject("a Stable Diffusion model has one");
  return suffixes;
}

/// Before 0.9, diffusers saved SD1's UNet with a sample size of 32, which its pipelines overrule.
bool has_early_sample_size(const Config& unet) {
  const std::string version = unet["_diffusers_version"].text("");
  const bool is_early =
      version.size() > 3 && version.starts_with("0.") && version[2] < '9' && version[3] == '.';
  return is_early && !unet["sample_size"].is_list() && unet["sample_size"].integer(64) < 64;
}

/// A sample size of two numbers is a height and a width.
void read_non_square_size(ModelFiles& files, StableDiffusion& model) {
  const auto sides = Config::read(files.require({"unet/config.json"}))["sample_size"].spread(2);
  const int factor = model.architecture.vae.size_factor();
  const Size size{sides[1].integer(64, 1, 1024) * factor, sides[0].integer(64, 1, 1024) * factor};
  if (size.width != size.height && !model.capabilities.defaults.size)
    model.capabilities.defaults.size = size;
}

void remark_on_other_components(const Config& index, StableDiffusion& model) {
  // A feature extractor only prepares pictures for one of the other components.
  static const std::set<std::string> used{
      "text_encoder", "text_encoder_2", "tokenizer",         "tokenizer_2",      "unet",
      "vae",          "scheduler",      "low_res_scheduler", "feature_extractor"};
  Texts others;
  for (const std::string& name : index.keys()) {
    if (used.contains(name) || name.starts_with('_') || !index[name].is_list()) continue;
    const std::vector<Config> library_and_class = index[name].items();
    if (!library_and_class.empty() && library_and_class.back().is_set()) others.push_back(name);
  }
  if (others.empty()) return;
  model.remarks.push_back(str("Overpaint does not run the model's ", join(others), "."));
}

}  // namespace

Architecture read_architecture(ModelFiles& files) {
  const Config index = Config::read(files.require({"model_index.json"}));
  Architecture architecture;
  const Config unet = Config::read(files.require({"unet/config.json"}));
  architecture.unet = UNetConfig::read(unet);
  architecture.vae = VaeConfig::read(Config::read(files.require({"vae/config.json"})));
  for (const std::string& suffix : text_suffixes(index)) {
    architecture.text_encoders.push_back(
        ClipConfig::read(Config::read(files.require({"text_encoder" + suffix + "/config.json"}))));
  }
  if (architecture.unet.size_width > 0) {
    architecture.variant =
        index["requires_aesthetics_score"].flag(false) ? Variant::SdxlRefiner : Variant::Sdxl;
  } else if (architecture.unet.noise_levels > 0 && index["low_res_scheduler"].is_set()) {
    architecture.variant = Variant::Upscaler;
  } else if (architecture.text_encoders.front().activation == Activation::Gelu) {
    architecture.variant = Variant::Sd2;
  }
  if (!architecture.is_xl() && !architecture.upscales() && has_early_sample_size(unet)) {
    architecture.unet.sample_size = 64;
  }
  return architecture;
}

StableDiffusion read_diffusers_folder(ModelFiles& files) {
  StableDiffusion model;
  model.architecture = read_architecture(files);
  const Architecture& architecture = model.architecture;
  architecture.validate();

  const Config index = Config::read(files.require({"model_index.json"}));
  model.zero_missing_negative =
      architecture.is_xl() && index["force_zeros_for_empty_prompt"].flag(true);
  std::tie(model.diffusion, model.scheduler_notes) =
      read_scheduler(files.require({"scheduler/scheduler_config.json"}), index, [&](Json& options) {
        // diffusers' SD1 and SD2 pipelines override these two options of old configs.
        if (!architecture.is_xl() && !architecture.upscales())
          options.update({{"steps_offset", 1}, {"clip_sample", false}});
      });
  if (architecture.upscales()) {
    const Config config = Config::read(files.require({"low_res_scheduler/scheduler_config.json"}));
    std::vector<float> sigmas = DiscreteDiffusion::read(config).sigmas();
    if (std::ssize(sigmas) < architecture.unet.noise_levels)
      config["num_train_timesteps"].reject("must cover the UNet's noise levels");
    sigmas.resize(architecture.unet.noise_levels);
    model.capabilities.noise_level_sigmas = std::move(sigmas);
  }
  read_model_card(files, model);
  read_non_square_size(files, model);
  remark_on_other_components(index, model);

  for (const std::string& suffix : text_suffixes(index)) {
    auto [tokenizer, added_tokens] = read_tokenizer(model, files, suffix);
    model.add_text_encoder(std::move(tokenizer), std::move(added_tokens),
                           standard_clip(read_weights(files, "text_encoder" + suffix + "/", true)));
  }
  model.weights["vae"] = standard_vae(read_weights(files, "vae/"));
  model.weights["unet"] = read_weights(files, "unet/");
  model.family_basis = "its configuration";
  model.prediction_basis = "its scheduler's configuration";
  return model;
}

}  // namespace overpaint::stable_diffusion

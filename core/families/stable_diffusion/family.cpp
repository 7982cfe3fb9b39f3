#include "models/family.h"

#include "base/errors.h"
#include "families/stable_diffusion/checkpoint/checkpoint.h"
#include "families/stable_diffusion/controls/files.h"
#include "families/stable_diffusion/diffusers_folder.h"
#include "families/stable_diffusion/replacements.h"
#include "models/few_steps.h"
#include "models/library/library.h"
#include "models/overlays.h"
#include "models/weight_checks.h"
#include "settings/settings.h"

namespace overpaint::stable_diffusion {
namespace {

void apply_overrides(StableDiffusion& model, const Request& request) {
  Architecture& architecture = model.architecture;
  if (request.family) {
    const Variant detected = std::exchange(architecture.variant, variant_named(*request.family));
    if (architecture.is_xl() != (architecture.unet.size_width > 0) ||
        detected == Variant::Upscaler) {
      throw InputError("The model cannot be run as ", name_of(architecture.variant),
                       ": it has the layers of ", name_of(detected), ".");
    }
    model.family_basis = "your choice";
  }
  if (request.prediction) {
    model.diffusion.prediction =
        request.prediction == "epsilon" ? Prediction::Epsilon : Prediction::Velocity;
    model.diffusion.zero_terminal_snr = request.prediction == "v_zero_snr";
    if (model.diffusion.zero_terminal_snr) model.diffusion.spacing = Spacing::Trailing;
    model.prediction_basis = "your choice";
  }
}

/// No SD2 or SDXL model but a Turbo has trailing timesteps with epsilon prediction at 512 pixels.
bool is_configured_as_turbo(const StableDiffusion& model) {
  return model.architecture.variant != Variant::Sd1 && model.architecture.native_side() == 512 &&
         model.diffusion.spacing == Spacing::Trailing &&
         model.diffusion.prediction == Prediction::Epsilon;
}

/// `name` is the model's name without folders or an extension.
Request usual_defaults(const StableDiffusion& model, const std::string& name) {
  const bool embeds_guidance = model.capabilities.embeds_guidance;
  Request defaults;
  defaults.sampler = name_of(model.diffusion.sampler);
  defaults.strength = 0.75;
  defaults.steps = 25;
  defaults.guidance = model.architecture.is_xl() ? 5 : 7.5;
  std::optional<FewSteps> few_steps = few_steps_of_model(name);
  if (!few_steps && (embeds_guidance || model.diffusion.sampler == Sampler::Lcm || model.is_turbo ||
                     is_configured_as_turbo(model))) {
    few_steps = FewSteps();
  }
  if (model.architecture.upscales()) {
    defaults.guidance = 9;
  } else if (few_steps) {
    defaults.steps = few_steps->steps;
    if (!few_steps->keeps_guidance) defaults.guidance = embeds_guidance ? 8 : 1;
  }
  return defaults;
}

void check_networks(StableDiffusion& model) {
  const Architecture& architecture = model.architecture;
  architecture.validate();
  for (size_t index = 0; index < architecture.text_encoders.size(); ++index) {
    check_weights(model.weights.at(architecture.text_folder(index)),
                  architecture.text_weights(index), model.remarks);
  }
  if (model.has_vae())
    check_weights(model.weights.at("vae"), architecture.vae_weights(), model.remarks);
  check_weights(model.weights.at("unet"), architecture.unet_weights(), model.remarks);
}

/// The steps that a folder and a single file have in common, once their own files are read.
std::unique_ptr<Model> finish(StableDiffusion model, const Request& request, Observer& observer) {
  apply_overrides(model, request);
  if (request.vae) replace_vae(model, *request.vae, observer);
  apply_overlays(model, request, extract_network, observer);
  check_networks(model);
  model.describe_architecture();
  const std::string name = library_name((fs::path(request.model.value()) / "").parent_path());
  fill_unset(model.capabilities.defaults, usual_defaults(model, name));
  return std::make_unique<StableDiffusion>(std::move(model));
}

class StableDiffusionFamily final : public Family {
 public:
  std::string title() const override { return "SD 1.x, SD 2.x, SDXL"; }

  bool owns_folder(const Config& model_index) const override {
    return model_index["unet"].is_set();
  }

  Identity identify_folder(ModelFiles& files) const override {
    const Architecture architecture = read_architecture(files);
    architecture.validate();
    return architecture.identity();
  }

  std::unique_ptr<Model> open_folder(ModelFiles& files, const Request& request,
                                     Observer& observer) const override {
    return finish(read_diffusers_folder(files), request, observer);
  }

  std::optional<Identity> identify_file(const WeightSource& file) const override {
    if (auto control = identify_control(file)) return control;
    return identify_single_file(file);
  }

  std::unique_ptr<Model> open_file(const WeightSource& file, const fs::path& path,
                                   const Request& request, Observer& observer) const override {
    return finish(read_checkpoint(file, path, request, observer), request, observer);
  }

  std::unique_ptr<Model> open_vae(const Location& location) const override {
    auto model = std::make_unique<StableDiffusion>();
    Architecture& architecture = model->architecture;
    std::tie(architecture.vae, model->weights["vae"]) = read_vae(location, architecture.vae);
    model->weights["vae"].require(architecture.vae_weights());
    model->describe_architecture();
    return model;
  }

  std::unique_ptr<Model> seeded_model(const std::string& name) const override {
    const std::optional<Architecture> architecture = published_architecture(name);
    if (!architecture) return nullptr;
    auto model = std::make_unique<StableDiffusion>();
    model->architecture = *architecture;
    model->weights = {{"unet", seeded_weights(architecture->unet_weights(), 0)},
                      {"vae", seeded_weights(architecture->vae_weights(), 0)}};
    model->describe_architecture();
    return model;
  }

  std::vector<reply::Catalogue::Control> published_controls() const override {
    return known_controls();
  }

  std::vector<PublishedModel> published_models() const override {
    // SD-Turbo's makers have deprecated it, so it is listed only for those who have it.
    return {
        {"stabilityai/sd-turbo", "SD-Turbo", "Stability AI Community License", 2'600'000'000, {}},
        {"SimianLuo/LCM_Dreamshaper_v7", "LCM DreamShaper 7", "MIT", 4'300'000'000, {Device::Cpu}},
        {"stable-diffusion-v1-5/stable-diffusion-v1-5",
         "Stable Diffusion 1.5",
         "CreativeML OpenRAIL-M",
         2'100'000'000,
         {Device::Cpu, Device::Cuda}},
        {"stabilityai/stable-diffusion-xl-base-1.0",
         "SDXL 1.0",
         "CreativeML OpenRAIL++-M",
         6'900'000'000,
         {Device::Cuda}}};
  }
};

}  // namespace

const Family& family() {
  static const StableDiffusionFamily instance;
  return instance;
}

}  // namespace overpaint::stable_diffusion

#include "models/model.h"

#include <algorithm>

#include "base/errors.h"
#include "models/catalogue.h"
#include "models/diffusers_folder.h"
#include "models/hub/repository.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

std::unique_ptr<ModelFiles> locate(const std::string& name, Observer& observer) {
  if (name == kStarterModel) return std::make_unique<FolderFiles>(starter_folder());
  std::error_code ignored;
  if (fs::is_directory(name, ignored)) return std::make_unique<FolderFiles>(name);
  if (fs::exists(name, ignored)) {
    throw InputError("The model ", fs::path(name),
                     " is a single file, and Overpaint reads only diffusers folders.");
  }
  if (!hub::is_repository_name(name)) {
    throw InputError("The model ", fs::path(name),
                     " is neither a folder nor a hub name of the form owner/model.");
  }
  return std::make_unique<hub::Repository>(name, hub::Environment::read(), observer);
}

/// Nothing in a Turbo or Lightning model's shapes tells it from its parent. Its name may, and so
/// may trailing timesteps with epsilon prediction at 512 pixels, which no other SD2 or SDXL has.
bool is_adversarially_distilled(const Model& model, std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  const fs::path last_part = (fs::path(name) / "").parent_path().filename();
  const auto is_named = [&](const char* word) {
    return last_part.string().find(word) != std::string::npos;
  };
  return is_named("turbo") || is_named("lightning") ||
         (model.architecture.family != Family::Sd1 && model.architecture.native_side() == 512 &&
          model.diffusion.spacing == "trailing" &&
          model.diffusion.prediction == Prediction::Epsilon);
}

Request usual_defaults(const Model& model, const std::string& name) {
  const bool embeds_guidance = model.architecture.unet.guidance_width > 0;
  Request defaults;
  defaults.sampler = embeds_guidance ? "lcm" : model.diffusion.sampler;
  defaults.strength = 0.75;
  defaults.steps = 25;
  defaults.guidance = model.architecture.is_xl() ? 5 : 7.5;
  if (defaults.sampler == "lcm" || is_adversarially_distilled(model, name)) {
    defaults.steps = 4;
    defaults.guidance = embeds_guidance ? 8 : 1;
  }
  return defaults;
}

}  // namespace

Model open_model(const std::string& name, Observer& observer) {
  Model model = read_diffusers_folder(*locate(name, observer));
  fill_unset(model.defaults, usual_defaults(model, name));
  return model;
}

Model seeded_model(const Architecture& architecture) {
  Model model;
  model.architecture = architecture;
  model.unet_weights = seeded_weights(architecture.unet_weights(), 0);
  model.vae_weights = seeded_weights(architecture.vae_weights(), 0);
  return model;
}

}  // namespace overpaint

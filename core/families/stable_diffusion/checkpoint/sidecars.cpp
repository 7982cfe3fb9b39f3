#include "families/stable_diffusion/checkpoint/sidecars.h"

#include "families/stable_diffusion/replacements.h"
#include "models/locate.h"
#include "models/yaml.h"

namespace overpaint::stable_diffusion {
namespace {

/// The file with that ending in place of the checkpoint's extension, if there is one.
std::optional<fs::path> find_sidecar(StableDiffusion& model, const fs::path& checkpoint,
                                     const char* ending) {
  fs::path path = fs::absolute(checkpoint).replace_extension(ending);
  const std::string stamp = file_stamp(path);
  model.weights["unet"].files[path] = stamp;
  if (stamp.empty()) return std::nullopt;
  return path;
}

/// Returns nullopt if the file does not say: SDXL's usual config serves every prediction type.
std::optional<Prediction> prediction_in(const YAML::Node& options, const fs::path& path) {
  if (options["parameterization"]) {
    const auto name = options["parameterization"].as<std::string>();
    if (name == "x0") {
      throw InputError("The file ", path, " says that its model predicts x0, which Overpaint ",
                       "does not run.");
    }
    return name == "v" ? Prediction::Velocity : Prediction::Epsilon;
  }
  if (!options["denoiser_config"]) return Prediction::Epsilon;
  const auto scaling = options["denoiser_config"]["params"]["scaling_config"]["target"];
  if (scaling.as<std::string>("").ends_with(".VScaling")) return Prediction::Velocity;
  return std::nullopt;
}

void read_betas_and_scale(StableDiffusion& model, const YAML::Node& options, const fs::path& path) {
  const auto take = [&](const char* key, double& value) {
    if (!options[key]) return;
    value = parse_number(options[key].as<std::string>()).value_or(0);
    if (value <= 0) throw InputError("In ", path, ", ", key, " must be a number above 0.");
  };
  DiscreteDiffusion diffusion = model.diffusion;
  double scaling_factor = model.architecture.vae.scaling_factor;
  take("linear_start", diffusion.beta_start);
  take("linear_end", diffusion.beta_end);
  take("scale_factor", scaling_factor);
  if (diffusion.beta_end < diffusion.beta_start || diffusion.beta_end >= 1) {
    throw InputError("In ", path, ", linear_end must lie between linear_start and 1.");
  }
  model.diffusion = diffusion;
  model.architecture.vae.scaling_factor = scaling_factor;
}

/// What A1111's "Preferred VAE" holds: a file's name, "None" or "Automatic".
std::string preferred_vae(StableDiffusion& model, const fs::path& checkpoint) try {
  const auto notes = find_sidecar(model, checkpoint, ".json");
  const std::string name = notes ? Config::read(*notes)["vae"].text("") : "";
  return name.empty() ? "Automatic" : name;
} catch (const InputError& error) {
  model.remarks.push_back(str(error.what(), " That file is ignored."));
  return "Automatic";
}

}  // namespace

std::optional<Prediction> read_yaml_sidecar(StableDiffusion& model, const fs::path& checkpoint) {
  const auto path = find_sidecar(model, checkpoint, ".yaml");
  if (!path) return std::nullopt;
  return read_yaml(*path, [&](const YAML::Node& root) -> std::optional<Prediction> {
    const YAML::Node section = root.IsMap() ? root["model"] : YAML::Node();
    const YAML::Node options = section && section.IsMap() ? section["params"] : YAML::Node();
    if (!options || !options.IsMap()) return std::nullopt;
    const std::optional<Prediction> prediction = prediction_in(options, *path);
    // People put SD2's file beside an SDXL model for its prediction type alone.
    if (!model.architecture.is_xl()) read_betas_and_scale(model, options, *path);
    return prediction;
  });
}

void use_vae_sidecar(StableDiffusion& model, const fs::path& checkpoint, Observer& observer) {
  const auto use = [&](const fs::path& vae, const char* reason) {
    replace_vae(model, vae, observer);
    model.remarks.push_back(str("The VAE ", vae, " is used, as ", reason, "."));
  };
  const std::string preferred = preferred_vae(model, checkpoint);
  if (preferred == "None") return;
  if (preferred != "Automatic") {
    if (const auto vae = find_in_library(preferred, FileKind::Vae, 0, observer)) {
      return use(*vae, "the checkpoint's JSON file prefers it");
    }
    model.remarks.push_back(str("The checkpoint's JSON file prefers the VAE ", fs::path(preferred),
                                ", which is not in the model folders."));
  }
  for (const char* ending : {".vae.safetensors", ".vae.pt", ".vae.ckpt"}) {
    if (const auto vae = find_sidecar(model, checkpoint, ending)) {
      return use(*vae, "it lies beside the checkpoint");
    }
  }
}

}  // namespace overpaint::stable_diffusion

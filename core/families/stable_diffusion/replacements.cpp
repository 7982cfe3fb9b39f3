#include "families/stable_diffusion/replacements.h"

#include "base/errors.h"
#include "families/stable_diffusion/checkpoint/inference.h"
#include "models/folder_files.h"
#include "models/locate.h"
#include "models/vae_inference.h"
#include "weights/dialects.h"
#include "weights/weights_file.h"

namespace overpaint::stable_diffusion {

WeightSource extract_network(const std::string& component, const WeightSource& file) {
  CheckpointParts parts = CheckpointParts::split(file);
  const bool is_checkpoint = !parts.text_encoders.empty() && parts.has_whole_unet();
  WeightSource part = std::move(component == "vae" ? parts.vae : parts.unet);
  if (component.starts_with("text")) {
    parts.text_encoders.resize(std::max<size_t>(parts.text_encoders.size(), 1),
                               WeightSource{file.origin});
    part = component == "text_encoder" ? parts.text_encoders.front() : parts.text_encoders.back();
  }
  // In a file of one network, the remaining tensors belong to that network too.
  if (!is_checkpoint) part.absorb(std::move(parts.rest));
  return part;
}

std::pair<VaeConfig, WeightSource> read_vae(const Location& location, const VaeConfig& original) {
  if (location.folder) {
    ModelFiles& files = *location.folder;
    const fs::path config = files.require({"config.json", "vae/config.json"});
    const bool nested = files.find({"vae/config.json"}) == config;
    const VaeConfig vae = VaeConfig::read(Config::read(config));
    return {vae, standard_vae(read_weights(files, nested ? "vae/" : ""))};
  }
  const WeightSource file = open_weights_file(location.file);
  CheckpointParts parts = CheckpointParts::split(file);
  WeightSource weights = std::move(parts.vae);
  if (weights.tensors.empty()) require_kind(file, FileKind::Vae);
  // In a file that is only a VAE, the unknown tensors are reported as the VAE's.
  if (!parts.unet.tensors.empty()) parts.rest.tensors.clear();
  parts.rest.absorb(std::move(weights));
  weights = std::move(parts.rest);
  VaeConfig vae = infer_vae(weights);
  if (vae.widths == original.widths) vae.norm = original.norm;
  return {vae, weights};
}

void replace_vae(StableDiffusion& model, const std::string& name, Observer& observer) {
  VaeConfig& original = model.architecture.vae;
  const Location location = locate(name, FileKind::Vae, observer);
  auto [vae, weights] = read_vae(location, original);
  if (vae.latent_channels != model.architecture.unet.out_channels) {
    throw InputError("The VAE ", weights.origin, " has latents of ", vae.latent_channels,
                     " channels, and the model's have ", model.architecture.unet.out_channels, ".");
  }
  if (location.folder && vae.scaling_factor != original.scaling_factor) {
    model.remarks.push_back(str("The VAE ", weights.origin, " has the scaling factor ",
                                vae.scaling_factor, ", and is run with the model's ",
                                original.scaling_factor, "."));
  }
  // Keep the scaling factor that the UNet was trained with.
  vae.scaling_factor = original.scaling_factor;
  original = vae;
  model.weights["vae"] = std::move(weights);
}

}  // namespace overpaint::stable_diffusion

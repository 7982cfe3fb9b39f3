#include "models/checkpoint/checkpoint.h"

#include "base/errors.h"
#include "models/catalogue.h"
#include "models/checkpoint/inference.h"
#include "models/checkpoint/prediction.h"
#include "models/library/identity.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

Tokenizer tokenizer_for(const ClipConfig& encoder, const std::string& origin) {
  const Tokenizer& clip = clip_tokenizer();
  if (clip.largest_id() >= encoder.vocabulary) {
    throw InputError("The text encoder in ", origin, " has ", encoder.vocabulary,
                     " tokens, so it does not use CLIP's vocabulary.");
  }
  return encoder.activation == Activation::Gelu ? clip.padded_with("!") : clip;
}

/// Schedule buffers and markers are in every checkpoint, and are not worth a remark.
void remark_on_strays(Model& model, const WeightSource& rest) {
  std::vector<std::string> strays;
  for (const auto& [name, tensor] : rest.tensors) {
    if (contains(name, ".") && !name.starts_with("denoiser.") && !name.starts_with("model_ema.")) {
      strays.push_back(name);
    }
  }
  if (strays.empty()) return;
  model.remarks.push_back(str("Ignored ", counted(strays.size(), "tensor"), " of ", rest.origin,
                              " that no network uses, such as ", strays.front(), "."));
}

/// Sets what a folder's configs would say of size and sampling.
void choose_usual_sampling(Model& model, const std::string& name) {
  Architecture& architecture = model.architecture;
  Diffusion& diffusion = model.diffusion;
  if (architecture.family == Family::Sd2 && diffusion.prediction == Prediction::Velocity) {
    architecture.unet.sample_size = 96;
  }
  // Stability's own SDXL-Turbo is for 512 pixels, and its many offspring for 1024.
  if (contains(name, "sd_xl_turbo") || contains(name, "sdxl-turbo"))
    architecture.unet.sample_size = 64;
  if (architecture.is_xl()) {
    diffusion.sampler = "euler";
    diffusion.spacing = "leading";
  }
  const bool few_steps = model.is_turbo || contains(name, "turbo") || contains(name, "lightning");
  if (few_steps || diffusion.zero_terminal_snr) {
    diffusion.sampler = "euler";
    diffusion.spacing = "trailing";
  }
  if (architecture.unet.guidance_width > 0) diffusion.sampler = "lcm";
}

}  // namespace

Model read_checkpoint(const fs::path& path, const Request& request, Observer& observer) {
  const WeightSource file = open_weights_file(path);
  require_kind(file, FileKind::Checkpoint);
  CheckpointParts parts = CheckpointParts::split(file);

  Model model;
  model.architecture = infer_architecture(
      parts, request.family ? std::optional(family_named(*request.family)) : std::nullopt);
  const Architecture& architecture = model.architecture;
  architecture.validate();
  for (const ClipConfig& encoder : architecture.text_encoders) {
    model.tokenizers.push_back(tokenizer_for(encoder, file.origin));
  }
  model.text_weights = std::move(parts.text_encoders);
  model.unet_weights = std::move(parts.unet);
  model.vae_weights = std::move(parts.vae);
  model.unet_weights.require(architecture.unet_weights());
  model.zero_missing_negative = architecture.family == Family::Sdxl;
  model.is_turbo = architecture.family == Family::Sd2 && parts.has_lone_conditioner;
  model.family_basis = "the layers of its UNet";
  model.remarks = file.warnings;
  remark_on_strays(model, parts.rest);

  if (!request.prediction) {
    detect_prediction(model, path, parts.rest, observer);
  } else if (request.prediction != "epsilon") {
    model.diffusion.prediction = Prediction::Velocity;
    model.diffusion.zero_terminal_snr = request.prediction == "v_zero_snr";
  }
  choose_usual_sampling(model, lower_case(path.filename().string()));
  return model;
}

}  // namespace overpaint

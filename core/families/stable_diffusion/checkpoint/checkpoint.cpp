#include "families/stable_diffusion/checkpoint/checkpoint.h"

#include <ATen/core/Tensor.h>

#include "base/errors.h"
#include "families/stable_diffusion/checkpoint/inference.h"
#include "families/stable_diffusion/checkpoint/prediction.h"
#include "families/stable_diffusion/checkpoint/sidecars.h"
#include "models/few_steps.h"
#include "models/library/library.h"
#include "models/weight_checks.h"
#include "weights/embedding.h"

namespace overpaint::stable_diffusion {
namespace {

Identity identity_for_width(FileKind kind, int64_t context_width) {
  return {kind, context_width > 0 ? variant_of_context(context_width) : "", context_width};
}

Tokenizer tokenizer_for(const ClipConfig& encoder, const std::string& origin) {
  const Tokenizer& clip = clip_tokenizer();
  if (clip.largest_id() >= encoder.vocabulary) {
    throw InputError("The text encoder in ", origin, " has ", encoder.vocabulary,
                     " tokens, so it does not use CLIP's vocabulary.");
  }
  return encoder.activation == Activation::Gelu ? clip.padded_with("!") : clip;
}

/// Sets the sample size, sampler and spacing, which a diffusers folder has in its configs.
void set_sampling_defaults(StableDiffusion& model, const std::string& name) {
  Architecture& architecture = model.architecture;
  DiscreteDiffusion& diffusion = model.diffusion;
  if (architecture.variant == Variant::Sd2 && diffusion.prediction == Prediction::Velocity) {
    architecture.unet.sample_size = 96;
  }
  // Stability's own SDXL-Turbo is for 512 pixels, and models derived from it are for 1024.
  const std::string lower_name = lower_case(name);
  if (contains(lower_name, "sd_xl_turbo") || contains(lower_name, "sdxl-turbo"))
    architecture.unet.sample_size = 64;
  if (architecture.is_xl()) {
    diffusion.sampler = Sampler::Euler;
    diffusion.spacing = Spacing::Leading;
  }
  const std::optional<FewSteps> few_steps = few_steps_of_model(name);
  if (few_steps || model.is_turbo || diffusion.zero_terminal_snr) {
    diffusion.sampler = Sampler::Euler;
    diffusion.spacing = Spacing::Trailing;
  }
  if (few_steps) diffusion.sampler = few_steps->sampler;
  if (architecture.unet.guidance_width > 0) diffusion.sampler = Sampler::Lcm;
}

/// The x4 upscaler has betas of its own, for both the latents and the small picture.
void set_upscaler_noise(StableDiffusion& model) {
  model.diffusion.beta_start = 0.0001;
  model.diffusion.beta_end = 0.02;
  model.diffusion.sampler = Sampler::Ddim;
  std::vector<float> sigmas = model.diffusion.sigmas();
  sigmas.resize(std::min<size_t>(sigmas.size(), model.architecture.unet.noise_levels));
  model.capabilities.noise_level_sigmas = std::move(sigmas);
}

/// The stored schedule is often rounded or spoilt by merging, so it is only compared with ours.
void remark_on_stored_schedule(StableDiffusion& model, const WeightSource& rest) {
  constexpr double kTolerance = 0.01;
  if (!rest.has("alphas_cumprod")) return;
  const StoredTensor& stored = rest.tensors.at("alphas_cumprod");
  if (stored.elements() != model.diffusion.timesteps || stored.type.starts_with("F8")) return;
  const at::Tensor values = stored.read().contiguous();
  const float* alphas = values.const_data_ptr<float>();
  // Every real schedule starts with almost no noise.
  if (alphas[0] < 0.9) return;
  for (size_t step = 0; const double sigma : model.diffusion.sigmas()) {
    if (std::abs(alphas[step++] - 1 / (1 + sigma * sigma)) < kTolerance) continue;
    model.remarks.push_back(str("Ignored the noise schedule alphas_cumprod of ", rest.origin,
                                ", which is not the one that the model is run with."));
    return;
  }
}

}  // namespace

std::optional<Identity> identify_single_file(const WeightSource& file) {
  refuse_unsupported_model(file);
  const LoraFile lora = LoraFile::sort(file);
  const auto as_lora = [&] {
    Identity identity = identity_for_width(FileKind::Lora, lora.context_width());
    identity.alias = file.note("ss_output_name");
    return identity;
  };
  const bool has_lora = lora.layers.size() > lora.strays.size() / 8;
  // No whole network has this few tensors, so most LoRAs need not be searched for one.
  constexpr size_t kFewTensors = 20;
  if (has_lora && lora.strays.size() < kFewTensors) {
    return as_lora();
  }
  const CheckpointParts parts = CheckpointParts::split(file);
  const bool has_vae = parts.vae.has("decoder.conv_in.weight");
  if (has_lora && !parts.has_whole_unet() && !has_vae) {
    return as_lora();
  }
  if (parts.unet.tensors.size() > (has_vae ? kFewTensors : 0)) {
    const Architecture architecture = infer_architecture(parts);
    if (parts.text_encoders.empty()) {
      throw InputError("The file ", file.origin, " is a UNet of ", name_of(architecture.variant),
                       " without a text encoder, so lay it over a model with --overlay unet=FILE.");
    }
    return architecture.identity();
  }
  if (has_vae) return Identity{FileKind::Vae};
  if (const auto embedding = Embedding::read(file, "")) {
    return identity_for_width(FileKind::Embedding, embedding->context_width());
  }
  return std::nullopt;
}

StableDiffusion read_checkpoint(const WeightSource& file, const fs::path& path,
                                const Request& request, Observer& observer) {
  CheckpointParts parts = CheckpointParts::split(file);

  StableDiffusion model;
  model.architecture = infer_architecture(
      parts, request.family ? std::optional(variant_named(*request.family)) : std::nullopt);
  const Architecture& architecture = model.architecture;
  architecture.validate();
  for (size_t index = 0; const ClipConfig& encoder : architecture.text_encoders) {
    model.add_text_encoder(tokenizer_for(encoder, file.origin), {},
                           std::move(parts.text_encoders[index++]));
  }
  model.weights["unet"] = std::move(parts.unet);
  model.weights["vae"] = std::move(parts.vae);
  model.weights["unet"].require(architecture.unet_weights());
  model.zero_missing_negative = architecture.variant == Variant::Sdxl;
  model.is_turbo = architecture.variant == Variant::Sd2 && parts.has_lone_conditioner;
  model.family_basis = "the layers of its UNet";
  model.remarks = parts.rest.warnings;

  if (architecture.upscales()) set_upscaler_noise(model);
  std::optional<Prediction> in_sidecar;
  try {
    in_sidecar = read_yaml_sidecar(model, path);
  } catch (const InputError& error) {
    // With the prediction type chosen, the model can do without the file.
    if (!request.prediction) throw;
    model.remarks.push_back(str(error.what(), " That file is ignored."));
  }
  if (!request.prediction) {
    detect_prediction(model, path, in_sidecar, parts.rest, observer);
  } else if (request.prediction != "epsilon") {
    model.diffusion.prediction = Prediction::Velocity;
    model.diffusion.zero_terminal_snr = request.prediction == "v_zero_snr";
  }
  set_sampling_defaults(model, library_name(path));
  remark_on_strays(parts.rest, model.remarks);
  remark_on_stored_schedule(model, parts.rest);
  if (!request.vae) use_vae_sidecar(model, path, observer);
  return model;
}

}  // namespace overpaint::stable_diffusion

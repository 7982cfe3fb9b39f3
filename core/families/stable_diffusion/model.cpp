#include "families/stable_diffusion/model.h"

#include "base/errors.h"
#include "graph/graph_json.h"
#include "weights/dialects.h"
#include "weights/embedding.h"

namespace overpaint::stable_diffusion {
namespace {

void add_alias(LoraLayers& layers, std::string alias, std::string name) {
  if (!remove_suffix(alias, ".weight") || !remove_suffix(name, ".weight")) return;
  std::ranges::replace(alias, '.', '_');
  layers.by_alias[alias] = {name};
}

}  // namespace

std::vector<NetworkSpec> StableDiffusion::networks() const {
  const auto shared = std::make_shared<const Architecture>(architecture);
  const auto weights_of = [&](const std::string& name) {
    return weights.contains(name) ? weights.at(name) : WeightSource();
  };
  const int factor = architecture.vae.size_factor();
  // The smallest size that halves evenly at each level packs its weights as the usual sizes do.
  const int side = factor << (std::max<size_t>(architecture.unet.down.size(), 1) - 1);
  const GraphShape small{{side, side}};
  const GraphShape small_step{.size = small.size, .tokens = 1};
  const GraphShape one_prompt{.variant = 1};

  std::vector<NetworkSpec> specs;
  specs.reserve(architecture.text_encoders.size() + 3);
  for (size_t index = 0; index < architecture.text_encoders.size(); ++index) {
    specs.push_back({.name = index == 0 ? "text_encoder" : "text_encoder_2",
                     .title = index == 0 ? "text encoder" : "second text encoder",
                     .role = NetworkRole::TextEncoder,
                     .weights = weights_of(architecture.text_folder(index)),
                     .fingerprint = "",
                     .loading_shape = one_prompt,
                     .build = [shared, index](const GraphShape& shape) {
                       return clip_graph(shared->text_encoders[index],
                                         shared->readout(index, shape.variant), shape.batch);
                     }});
  }
  specs.push_back({.name = "unet",
                   .title = "UNet",
                   .role = NetworkRole::Denoiser,
                   .weights = weights_of("unet"),
                   .fingerprint = unet_fingerprint_,
                   .loading_shape = small_step,
                   .build = [shared](const GraphShape& shape) {
                     return unet_graph(shared->unet, shared->unet_shape(shape));
                   }});
  specs.push_back({.name = "vae_encoder",
                   .title = "VAE encoder",
                   .role = NetworkRole::VaeEncoder,
                   .weights = weights_of("vae"),
                   .fingerprint = vae_fingerprint_,
                   .loading_shape = small,
                   .build = [shared](const GraphShape& shape) {
                     return vae_encoder_graph(shared->vae, shape.size.height, shape.size.width);
                   }});
  specs.push_back({.name = "vae_decoder",
                   .title = "VAE decoder",
                   .role = NetworkRole::VaeDecoder,
                   .weights = weights_of("vae"),
                   .fingerprint = vae_fingerprint_,
                   .loading_shape = small,
                   .build = [shared, factor](const GraphShape& shape) {
                     return vae_decoder_graph(shared->vae, shape.size.height / factor,
                                              shape.size.width / factor);
                   }});
  return specs;
}

std::map<LoraTarget, LoraLayers> StableDiffusion::lora_layers(const LoraFile& lora) const {
  if (const int64_t width = lora.context_width();
      width > 0 && width != capabilities.context_width) {
    throw InputError("The LoRA ", lora.origin, " is for ", variant_of_context(width),
                     ", and the model is ", family, " with ", capabilities.context_width,
                     " text channels.");
  }
  std::map<LoraTarget, LoraLayers> all;
  for (const auto& [target, network] : {std::pair(LoraTarget::UNet, "unet"),
                                        {LoraTarget::FirstText, "text_encoder"},
                                        {LoraTarget::SecondText, "text_encoder_2"}}) {
    if (!weights.contains(network)) continue;
    LoraLayers& layers = all[target] = {network};
    for (const auto& [name, tensor] : weights.at(network).tensors) add_alias(layers, name, name);
  }
  for (const auto& [name, original] : original_unet_names(weights.at("unet")))
    add_alias(all[LoraTarget::UNet], original, name);
  return all;
}

std::optional<std::string> StableDiffusion::why_unfit(const Embedding& embedding) const {
  const std::vector<ClipConfig>& encoders = architecture.text_encoders;
  const fs::path name = embedding.triggers.front();
  const auto same_width = [](const ClipConfig& encoder, const StoredTensor& matrix) {
    return encoder.width == matrix.shape[1];
  };
  // The comparison runs backwards, because the refiner has only the last of SDXL's encoders.
  if (embedding.matrices.size() != (architecture.is_xl() ? 2U : 1U) ||
      !std::equal(encoders.rbegin(), encoders.rend(), embedding.matrices.rbegin(), same_width)) {
    return str("The embedding ", name, " is ", embedding.context_width(), " wide, for ",
               variant_of_context(embedding.context_width()), ", and this ", family,
               " model's text is ", capabilities.context_width, " wide.");
  }
  if (embedding.vectors() <= encoders.front().positions - 2) return std::nullopt;
  return str("The embedding ", name, " has ", embedding.vectors(), " vectors, more than the ",
             encoders.front().positions - 2, " that a text encoder reads at once.");
}

void StableDiffusion::add_text_encoder(Tokenizer tokenizer, std::vector<Trigger> added_tokens,
                                       WeightSource source) {
  const size_t index = clip_encoders.size();
  clip_encoders.push_back({architecture.text_encoders[index], std::move(tokenizer),
                           std::move(added_tokens), architecture.readout(index, 1).pooled});
  weights[architecture.text_folder(index)] = std::move(source);
}

void StableDiffusion::describe_architecture() {
  const VaeConfig& vae = architecture.vae;
  const int factor = vae.size_factor();
  family = name_of(architecture.variant);
  latent_format = {vae.latent_channels, factor, vae.scaling_factor, true};
  vae_fingerprint_ = fingerprint(vae_decoder_graph(vae, 1, 1)).substr(0, 8) +
                     fingerprint(vae_encoder_graph(vae, factor, factor)).substr(0, 8);
  // A VAE that was opened by itself has no UNet.
  if (architecture.unet.down.empty()) return;

  unet_fingerprint_ = fingerprint(unet_graph(architecture.unet, architecture.unet_shape(1, 1, 1)));
  using enum Feature;
  capabilities.features = {
      Prompt, Guidance,  ClipText,  Lora,
      Vae,    Detection, DeepCache, architecture.upscales() ? Upscaling : Repainting};
  if (!architecture.upscales()) capabilities.features.insert(Control);
  capabilities.native_side = architecture.native_side();
  capabilities.size_step = std::max(8, factor);
  capabilities.prompt_tokens = architecture.text_encoders.front().positions;
  capabilities.context_width = architecture.unet.context_width;
  capabilities.embeds_guidance = architecture.unet.guidance_width > 0;
  capabilities.takes_mask = architecture.inpaints();
  // A VAE with another scale, such as the built-in model's, has latents of its own.
  for (const auto& [name, scale] : {std::pair("taesd", 0.18215), {"taesdxl", 0.13025}}) {
    if (std::abs(vae.scaling_factor - scale) < 1e-6 && vae.latent_channels == 4 && factor == 8)
      capabilities.preview_decoder = name;
  }
}

}  // namespace overpaint::stable_diffusion

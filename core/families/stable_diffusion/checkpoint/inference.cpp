#include "families/stable_diffusion/checkpoint/inference.h"

#include "base/errors.h"
#include "models/vae_inference.h"

namespace overpaint::stable_diffusion {
namespace {

constexpr int kHeadWidth = 64;
constexpr int kSizeWidth = 256;

const StoredTensor& first_ending_in(const WeightSource& unet, const std::string& ending) {
  for (const auto& [name, tensor] : unet.tensors) {
    if (name.ends_with(ending) && tensor.shape.size() >= 2) return tensor;
  }
  throw InputError("The UNet in ", unet.origin, " has no ", ending, ", so it takes no prompt.");
}

Variant infer_variant(const CheckpointParts& parts) {
  const WeightSource& unet = parts.unet;
  if (unet.has("class_embedding.weight") && unet.size("conv_in.weight", 1) == 7)
    return Variant::Upscaler;
  if (!unet.has("add_embedding.linear_1.weight")) {
    return first_ending_in(unet, "proj_in.weight").shape.size() == 2 ? Variant::Sd2 : Variant::Sd1;
  }
  const bool projects =
      !parts.text_encoders.empty() && parts.text_encoders.back().has("text_projection.weight");
  const int pooled = projects ? parts.text_encoders.back().size("text_projection.weight", 0) : 1280;
  const int sizes = unet.size("add_embedding.linear_1.weight", 1) - pooled;
  if (sizes == 6 * kSizeWidth) return Variant::Sdxl;
  if (sizes == 5 * kSizeWidth) return Variant::SdxlRefiner;
  throw InputError("The file ", unet.origin,
                   " is conditioned on pictures or classes, as unCLIP is, ",
                   "which Overpaint does not run.");
}

UNetConfig infer_unet(const WeightSource& unet, Variant variant) {
  UNetConfig config;
  for (int level = 0; level < unet.count_blocks("down_blocks.", kMaxLevels); ++level) {
    config.down.push_back(infer_block(unet, str("down_blocks.", level, "."), variant));
  }
  for (auto mirror = config.down.rbegin(); mirror != config.down.rend(); ++mirror) {
    config.up.push_back(infer_block(unet, str("up_blocks.", config.up.size(), "."), variant));
    if (config.up.back().depths.size() != mirror->depths.size() + 1) {
      throw InputError("The UNet in ", unet.origin, " has halves that do not fit each other.");
    }
  }
  if (unet.has_prefix("mid_block.")) config.middle = infer_block(unet, "mid_block.", variant);
  config.in_channels = unet.size("conv_in.weight", 1);
  config.out_channels = unet.size("conv_out.weight", 0);
  config.context_width = static_cast<int>(first_ending_in(unet, "attn2.to_k.weight").shape[1]);
  config.linear_projection = first_ending_in(unet, "proj_in.weight").shape.size() == 2;
  config.timestep.width = config.down.front().channels;
  config.time_width = unet.size("time_embedding.linear_1.weight", 0);
  if (unet.has("time_embedding.cond_proj.weight")) {
    config.guidance_width = unet.size("time_embedding.cond_proj.weight", 1);
  }
  if (variant == Variant::Upscaler) {
    config.sample_size = 128;
    config.noise_levels = unet.size("class_embedding.weight", 0);
  }
  if (unet.has("add_embedding.linear_1.weight")) {
    config.sample_size = 128;
    config.size_width = kSizeWidth;
    config.added_width = unet.size("add_embedding.linear_1.weight", 1);
  }
  return config;
}

ClipConfig infer_clip(const WeightSource& clip, bool is_open_clip, Variant variant) {
  const int width = clip.size("embeddings.token_embedding.weight", 1);
  const int layers = clip.count_blocks("encoder.layers.", kMaxLayers);
  return {.vocabulary = clip.size("embeddings.token_embedding.weight", 0),
          .positions = std::max(3, clip.size("embeddings.position_embedding.weight", 0)),
          .width = width,
          .hidden_width = clip.size("encoder.layers.0.mlp.fc1.weight", 0),
          // SD2 reads layer 23, whether or not its file has the 24th.
          .layers = variant == Variant::Sd2 || variant == Variant::Upscaler ? std::min(layers, 23)
                                                                            : layers,
          .heads = std::max(1, width / kHeadWidth),
          .activation = is_open_clip ? Activation::Gelu : Activation::QuickGelu,
          .projection_width =
              clip.has("text_projection.weight") ? clip.size("text_projection.weight", 0) : width};
}

}  // namespace

Architecture infer_architecture(const CheckpointParts& parts, std::optional<Variant> chosen) {
  Architecture architecture;
  architecture.variant = infer_variant(parts);
  // A choice of SDXL for another model, or the reverse, is refused later with both names.
  if (chosen && !architecture.upscales() && (*chosen >= Variant::Sdxl) == architecture.is_xl())
    architecture.variant = *chosen;
  const Variant variant = architecture.variant;

  architecture.unet = infer_unet(parts.unet, variant);
  architecture.vae =
      parts.vae.tensors.empty() ? published_architecture("sd15").value().vae : infer_vae(parts.vae);
  if (architecture.is_xl()) architecture.vae.scaling_factor = 0.13025;
  if (architecture.upscales()) architecture.vae.scaling_factor = 0.08333;
  architecture.refuse_unsupported_unet();
  for (const WeightSource& clip : parts.text_encoders) {
    const bool is_open_clip = variant != Variant::Sd1 && &clip == &parts.text_encoders.back();
    architecture.text_encoders.push_back(infer_clip(clip, is_open_clip, variant));
  }
  return architecture;
}

UNetConfig::Block infer_block(const WeightSource& unet, const std::string& block, Variant variant) {
  const int channels = unet.size(block + "resnets.0.conv1.weight", 0);
  const bool has_eight_heads = variant == Variant::Sd1 || variant == Variant::Upscaler;
  UNetConfig::Block layout{channels, has_eight_heads ? 8 : std::max(1, channels / kHeadWidth), {}};
  for (int index = 0; index < unet.count_blocks(block + "resnets.", kMaxLayers); ++index) {
    const std::string layers = str(block, "attentions.", index, ".transformer_blocks.");
    layout.depths.push_back(unet.has_prefix(layers) ? unet.count_blocks(layers, kMaxLayers) : 0);
  }
  // Where the x4 upscaler has no self-attention, the first attention's keys are as wide as the
  // text.
  const std::string keys = block + "attentions.0.transformer_blocks.0.attn1.to_k.weight";
  layout.only_cross_attention = unet.has(keys) && unet.size(keys, 1) != channels;
  return layout;
}

}  // namespace overpaint::stable_diffusion

#include "families/stable_diffusion/export_configs.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"

namespace overpaint::stable_diffusion {
namespace {

bool has_attention(const UNetConfig::Block& block) {
  const auto plain = std::ranges::count(block.depths, 0);
  if (plain > 0 && plain < std::ssize(block.depths)) {
    throw InputError("This UNet has attention after only some of a block's resnets, which ",
                     "diffusers cannot express.");
  }
  return plain == 0;
}

/// The block's transformer depths, as one number if all are equal; `otherwise` without attention.
Json depths_of(const UNetConfig::Block& block, int otherwise) {
  if (!has_attention(block)) return otherwise;
  const bool same = std::ranges::count(block.depths, block.depths[0]) == std::ssize(block.depths);
  return same ? Json(block.depths[0]) : Json(block.depths);
}

}  // namespace

Json pipeline_config(const StableDiffusion& model) {
  const Architecture& architecture = model.architecture;
  const bool refines = architecture.variant == Variant::SdxlRefiner;
  const Json absent = Json::array({nullptr, nullptr});
  Json index = {{"_class_name", str("StableDiffusion", architecture.is_xl() ? "XL" : "",
                                    architecture.inpaints() ? "Inpaint"
                                    : refines               ? "Img2Img"
                                                            : "",
                                    "Pipeline")},
                {"unet", Json::array({"diffusers", "UNet2DConditionModel"})},
                {"vae", Json::array({"diffusers", "AutoencoderKL"})},
                {"text_encoder", absent},
                {"tokenizer", absent}};
  if (architecture.is_xl()) {
    index["force_zeros_for_empty_prompt"] = model.zero_missing_negative;
    if (refines) index["requires_aesthetics_score"] = true;
  } else {
    index.update({{"safety_checker", absent},
                  {"feature_extractor", absent},
                  {"requires_safety_checker", false}});
  }
  return index;
}

Json clip_config(const ClipConfig& clip, bool with_projection) {
  return {{"architectures",
           Json::array({with_projection ? "CLIPTextModelWithProjection" : "CLIPTextModel"})},
          {"model_type", "clip_text_model"},
          {"vocab_size", clip.vocabulary},
          {"max_position_embeddings", clip.positions},
          {"hidden_size", clip.width},
          {"intermediate_size", clip.hidden_width},
          {"num_hidden_layers", clip.layers},
          {"num_attention_heads", clip.heads},
          {"hidden_act", clip.activation == Activation::Gelu ? "gelu" : "quick_gelu"},
          {"layer_norm_eps", clip.epsilon},
          {"projection_dim", clip.projection_width}};
}

Json vae_config(const Architecture& architecture) {
  const VaeConfig& vae = architecture.vae;
  return {{"_class_name", "AutoencoderKL"},
          {"block_out_channels", vae.widths},
          {"down_block_types", Texts(vae.widths.size(), "DownEncoderBlock2D")},
          {"up_block_types", Texts(vae.widths.size(), "UpDecoderBlock2D")},
          {"layers_per_block", vae.layers},
          {"latent_channels", vae.latent_channels},
          {"norm_num_groups", vae.norm.groups},
          {"mid_block_add_attention", vae.middle_attention},
          {"use_quant_conv", vae.quant_conv},
          {"use_post_quant_conv", vae.post_quant_conv},
          {"scaling_factor", vae.scaling_factor},
          {"sample_size", architecture.native_side()}};
}

Json unet_config(const UNetConfig& unet) {
  Json config = {{"_class_name", "UNet2DConditionModel"},
                 // Without a version, diffusers assumes that the sample size is wrong.
                 {"_diffusers_version", "0.30.0"},
                 {"in_channels", unet.in_channels},
                 {"out_channels", unet.out_channels},
                 {"sample_size", unet.sample_size},
                 {"cross_attention_dim", unet.context_width},
                 {"norm_num_groups", unet.norm.groups},
                 {"norm_eps", unet.norm.epsilon},
                 {"use_linear_projection", unet.linear_projection},
                 {"flip_sin_to_cos", unet.timestep.cosines_first},
                 {"freq_shift", unet.timestep.frequency_shift},
                 {"time_embedding_dim", unet.time_width},
                 {"mid_block_type", nullptr}};
  const int middle_depth = unet.middle ? unet.middle->depths.front() : 0;
  if (unet.middle) {
    config["mid_block_type"] = middle_depth > 0 ? "UNetMidBlock2DCrossAttn" : "UNetMidBlock2D";
  }
  for (const UNetConfig::Block& block : unet.down) {
    config["block_out_channels"].push_back(block.channels);
    config["attention_head_dim"].push_back(block.heads);
    if (std::ranges::any_of(unet.down, &UNetConfig::Block::only_cross_attention))
      config["only_cross_attention"].push_back(block.only_cross_attention);
    config["layers_per_block"].push_back(block.depths.size());
    config["down_block_types"].push_back(has_attention(block) ? "CrossAttnDownBlock2D"
                                                              : "DownBlock2D");
    // The middle block takes its depth from the lowest level.
    config["transformer_layers_per_block"].push_back(depths_of(block, std::max(middle_depth, 1)));
  }
  for (const UNetConfig::Block& block : unet.up) {
    config["up_block_types"].push_back(has_attention(block) ? "CrossAttnUpBlock2D" : "UpBlock2D");
    config["reverse_transformer_layers_per_block"].push_back(depths_of(block, 1));
  }
  if (unet.guidance_width > 0) config["time_cond_proj_dim"] = unet.guidance_width;
  if (unet.size_width > 0) {
    config.update({{"addition_embed_type", "text_time"},
                   {"addition_time_embed_dim", unet.size_width},
                   {"projection_class_embeddings_input_dim", unet.added_width}});
  }
  return config;
}

}  // namespace overpaint::stable_diffusion

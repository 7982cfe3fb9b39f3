#include "families/stable_diffusion/architecture.h"

#include "base/errors.h"
#include "settings/request.h"

namespace overpaint::stable_diffusion {

std::string name_of(Variant variant) {
  switch (variant) {
    case Variant::Sd1: return "SD 1.x";
    case Variant::Sd2: return "SD 2.x";
    case Variant::Sdxl: return "SDXL";
    case Variant::Upscaler: return "SD x4 upscaler";
    case Variant::SdxlRefiner: break;
  }
  return "SDXL refiner";
}

Variant variant_named(const std::string& setting) {
  if (setting == "sd1") return Variant::Sd1;
  if (setting == "sd2") return Variant::Sd2;
  return setting == "sdxl" ? Variant::Sdxl : Variant::SdxlRefiner;
}

std::string variant_of_context(int64_t width) {
  static const std::map<int64_t, Variant> variants = {{768, Variant::Sd1},
                                                      {1024, Variant::Sd2},
                                                      {2048, Variant::Sdxl},
                                                      {1280, Variant::SdxlRefiner}};
  return variants.contains(width) ? name_of(variants.at(width))
                                  : str("a model with ", width, " text channels");
}

Identity Architecture::identity() const {
  return {.kind = FileKind::Checkpoint,
          .family = name_of(variant),
          .context_width = unet.context_width,
          .can_be_default = variant != Variant::SdxlRefiner && !upscales()};
}

std::string Architecture::text_folder(size_t encoder) const {
  const bool is_second = encoder > 0 || (is_xl() && text_encoders.size() == 1);
  return is_second ? "text_encoder_2" : "text_encoder";
}

ClipReadout Architecture::readout(size_t encoder, int clip_skip) const {
  if (!is_xl()) return {.layer_from_end = clip_skip};
  // SDXL was trained on the second-last layer, and its last gives blank pictures.
  return {std::max(clip_skip, 2), false, encoder + 1 == text_encoders.size()};
}

UNetShape Architecture::unet_shape(int64_t batch, int64_t height, int64_t width,
                                   int64_t tokens) const {
  return {batch, height, width, tokens > 0 ? tokens : text_encoders.front().positions,
          variant == Variant::SdxlRefiner ? 5 : 6};
}

UNetShape Architecture::unet_shape(const GraphShape& shape) const {
  const int factor = vae.size_factor();
  UNetShape latents =
      unet_shape(shape.batch, shape.size.height / factor, shape.size.width / factor, shape.tokens);
  latents.extras = shape.extras;
  return latents;
}

std::vector<Weight> Architecture::text_weights(size_t encoder) const {
  return clip_graph(text_encoders[encoder], readout(encoder, 1)).weights();
}

std::vector<Weight> Architecture::unet_weights() const {
  std::vector<Weight> weights = unet_graph(unet, unet_shape(1, 1, 1)).weights();
  if (upscales()) weights.push_back(noise_level_table(unet));
  return weights;
}

std::vector<Weight> Architecture::vae_weights() const {
  std::vector<Weight> weights =
      vae_encoder_graph(vae, vae.size_factor(), vae.size_factor()).weights();
  for (Weight& weight : vae_decoder_graph(vae, 1, 1).weights())
    weights.push_back(std::move(weight));
  return weights;
}

void Architecture::refuse_unsupported_unet() const {
  if (unet.noise_levels > 0 && !upscales())
    throw InputError("This UNet takes a class, which only an upscaling model may.");
  const bool takes_picture = unet.in_channels == vae.latent_channels + 3;
  const bool fits =
      upscales() ? takes_picture : unet.in_channels == vae.latent_channels || inpaints();
  if (fits && unet.out_channels == vae.latent_channels) return;
  if (takes_picture && !upscales())
    throw InputError(
        "This is an upscaling model without noise levels, which Overpaint does not run.");
  static const std::map<int, const char*> kinds = {{5, "a depth"}, {8, "a pix2pix"}};
  const auto kind = kinds.find(unet.in_channels);
  throw InputError("This is ", kind != kinds.end() ? kind->second : "an unknown kind of",
                   " model, with ", unet.in_channels, " input channels for latents of ",
                   vae.latent_channels, ", which Overpaint does not run.");
}

void Architecture::validate() const {
  refuse_unsupported_unet();
  int context_width = 0;
  for (const ClipConfig& encoder : text_encoders) {
    context_width += encoder.width;
    if (encoder.positions != text_encoders.front().positions) {
      throw InputError("The model's text encoders take different numbers of tokens.");
    }
  }
  if (context_width != unet.context_width) {
    throw InputError("The model's text encoders give ", context_width,
                     " channels, but its UNet takes ", unet.context_width, ".");
  }
  const int64_t added_width =
      text_encoders.back().projection_width + unet_shape(1, 1, 1).size_numbers * unet.size_width;
  if (is_xl() && added_width != unet.added_width) {
    throw InputError("The model's pooled text and sizes give ", added_width,
                     " channels, but its UNet takes ", unet.added_width, ".");
  }
}

}  // namespace overpaint::stable_diffusion

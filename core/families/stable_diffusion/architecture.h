#pragma once

#include "models/library/identity.h"
#include "nets/clip.h"
#include "nets/unet.h"
#include "nets/vae.h"
#include "runtime/network_spec.h"

namespace overpaint::stable_diffusion {

enum class Variant : uint8_t { Sd1, Sd2, Sdxl, SdxlRefiner, Upscaler };

std::string name_of(Variant variant);
/// Parses a value of the setting "family".
Variant variant_named(const std::string& setting);
/// The name of the published variant whose text states have that width, or else the width in words.
std::string variant_of_context(int64_t width);

/// The shapes of a model's networks, and how they fit together.
struct Architecture {
  Variant variant = Variant::Sd1;
  /// The text encoders, in the order in which their hidden states are concatenated.
  std::vector<ClipConfig> text_encoders;
  UNetConfig unet;
  VaeConfig vae;

  bool is_xl() const { return variant == Variant::Sdxl || variant == Variant::SdxlRefiner; }
  bool upscales() const { return variant == Variant::Upscaler; }
  /// True when the UNet takes a mask and the masked picture's latents as extra channels.
  bool inpaints() const { return unet.in_channels == 2 * vae.latent_channels + 1; }
  int native_side() const { return unet.sample_size * vae.size_factor(); }

  Identity identity() const;
  /// The name of a text encoder's folder in diffusers. The refiner's only one is text_encoder_2.
  std::string text_folder(size_t encoder) const;

  /// `clip_skip` is in A1111's numbering.
  ClipReadout readout(size_t encoder, int clip_skip) const;
  /// Without `tokens`, the prompt is one chunk long.
  UNetShape unet_shape(int64_t batch, int64_t height, int64_t width, int64_t tokens = 0) const;
  UNetShape unet_shape(const GraphShape& shape) const;

  /// Every weight that each network may read.
  std::vector<Weight> text_weights(size_t encoder) const;
  std::vector<Weight> unet_weights() const;
  std::vector<Weight> vae_weights() const;

  /// Throws InputError if the networks do not fit one another, or form a kind that we do not run.
  void validate() const;
  /// The checks of `validate` that need no text encoder.
  void refuse_unsupported_unet() const;
};

/// sd15, sd21 or sdxl at full size. Returns nothing for another name.
std::optional<Architecture> published_architecture(const std::string& name);

}  // namespace overpaint::stable_diffusion

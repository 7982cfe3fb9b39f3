#pragma once

#include "nets/clip.h"
#include "nets/unet.h"
#include "nets/vae.h"

namespace overpaint {

enum class Family : uint8_t { Sd1, Sd2, Sdxl, SdxlRefiner, Upscaler };

std::string name_of(Family family);
/// From the value of the setting "family".
Family family_named(const std::string& setting);
/// The published family whose text states have that width, or else the width in words.
std::string family_of_context(int64_t width);

/// The shapes of a model's networks, and how they fit together.
struct Architecture {
  Family family = Family::Sd1;
  /// In the order in which their states are joined.
  std::vector<ClipConfig> text_encoders;
  UNetConfig unet;
  VaeConfig vae;

  bool is_xl() const { return family == Family::Sdxl || family == Family::SdxlRefiner; }
  bool upscales() const { return family == Family::Upscaler; }
  /// Whether the UNet takes a mask and the masked picture's latents beside its own.
  bool inpaints() const { return unet.in_channels == 2 * vae.latent_channels + 1; }
  int native_side() const { return unet.sample_size * vae.reduction(); }

  /// `clip_skip` is in A1111's numbering.
  ClipReadout readout(size_t encoder, int clip_skip) const;
  /// Without `tokens`, a prompt of one window.
  UNetShape unet_shape(int64_t batch, int64_t height, int64_t width, int64_t tokens = 0) const;

  /// All that each network may ask for.
  std::vector<Weight> text_weights(size_t encoder) const;
  std::vector<Weight> unet_weights() const;
  std::vector<Weight> vae_weights() const;

  /// Throws InputError if the networks do not fit one another, or form a kind that we do not run.
  void validate() const;
  /// The part of that which needs no text encoder.
  void refuse_other_kinds() const;
};

/// sd15, sd21 or sdxl at full size. Throws InputError for another name.
Architecture published_architecture(const std::string& name);

}  // namespace overpaint

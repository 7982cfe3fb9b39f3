// The autoencoder between pixels and latents, as diffusers' AutoencoderKL names it.
#pragma once

#include "nets/blocks.h"

namespace overpaint {

struct VaeConfig {
  std::vector<int> widths;
  /// Empty if the decoder has the encoder's widths.
  std::vector<int> decoder_widths = {};
  int layers = 2;
  int latent_channels = 4;
  Norm norm{.groups = 32, .epsilon = 1e-6};
  bool middle_attention = true;
  bool quant_conv = true;
  bool post_quant_conv = true;
  /// True for FLUX.2, whose latents are patches of 2x2 of these.
  bool patches = false;
  /// The UNet works on latents times this.
  double scaling_factor = 0.18215;

  /// How many pixels lie along one latent's side: diffusers' vae_scale_factor.
  int size_factor() const { return (patches ? 2 : 1) << (widths.size() - 1); }

  static VaeConfig read(const Config& config, std::string_view class_name = "AutoencoderKL");
};

/// Input: pixels from -1 to 1. Output: moments, the posterior's mean and then its log variance.
Graph vae_encoder_graph(const VaeConfig& config, int64_t height, int64_t width);

/// Input: latents of that size, not scaled. Output: pixels.
Graph vae_decoder_graph(const VaeConfig& config, int64_t height, int64_t width);

}  // namespace overpaint

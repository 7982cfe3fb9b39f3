// Wan's video autoencoder on a single frame, which Qwen-Image and Krea 2 use, as diffusers names
// it.
#pragma once

#include "base/config.h"
#include "graph/graph.h"

namespace overpaint {

struct WanVaeConfig {
  /// The width of each level, from the largest picture to the smallest.
  std::vector<int> widths;
  std::vector<int> decoder_widths;
  /// The encoder's width before its first level.
  int first_width = 96;
  int layers = 2;
  int latent_channels = 16;
  int pixel_channels = 3;
  /// True for Qwen-Image 2.1, which has a shortcut around each level.
  bool has_shortcuts = false;
  /// For each downsampling, whether it would halve the frames of a video. That changes its
  /// shortcut.
  std::vector<bool> halves_frames;

  int size_factor() const { return 1 << (widths.size() - 1); }

  /// Takes the config of AutoencoderKLQwenImage or AutoencoderKLQwenImage21.
  static WanVaeConfig read(const Config& config);
};

/// These have the inputs and outputs of the graphs in nets/vae.h.
Graph vae_encoder_graph(const WanVaeConfig& config, int64_t height, int64_t width);
Graph vae_decoder_graph(const WanVaeConfig& config, int64_t height, int64_t width);

}  // namespace overpaint

#pragma once

#include "graph/extra_inputs.h"
#include "settings/request.h"
#include "weights/source.h"

namespace overpaint {

/// What a network does in a pipeline. The role also decides which precision setting applies.
enum class NetworkRole : uint8_t {
  TextEncoder,
  VisionEncoder,
  Denoiser,
  VaeEncoder,
  VaeDecoder,
  Control,
  Upscaler,
  PreviewDecoder
};

/// The inputs that a graph is built for.
struct GraphShape {
  /// The picture's size in pixels, also for a network that works on latents.
  Size size = {};
  /// A guided step has two entries for each picture.
  int batch = 1;
  /// The length of the encoded prompt, with its padding and its references' tokens; 0 for a network
  /// that takes none.
  int tokens = 0;
  /// A choice that only the network understands, such as CLIP's clip skip. Only graphs of variant 0
  /// are cached and saved.
  int variant = 0;
  ExtraInputs extras = {};

  bool operator==(const GraphShape&) const = default;
};

/// All that the runtime needs to compile, load and run a network.
struct NetworkSpec {
  /// The name in graph files and in the setting `pin`, such as "vae_decoder".
  std::string name;
  /// The name in messages, such as "VAE decoder".
  std::string title;
  NetworkRole role;
  /// Empty if the model's files lack the network, which can then be compiled but not run.
  WeightSource weights;
  /// Equal for all networks of that name that one graph serves, whatever their weights.
  std::string fingerprint;
  /// A small shape whose plan packs the weights as the usual shapes do, for loading ahead of a job.
  GraphShape loading_shape;
  std::function<Graph(const GraphShape&)> build;
};

}  // namespace overpaint

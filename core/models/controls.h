// The networks that steer a model's denoiser, opened and checked against it.
#pragma once

#include <functional>

#include "runtime/network_spec.h"

namespace overpaint {

struct ControlNet {
  /// For a GraphShape without tokens, its graph turns a "hint" into "features". For any other it
  /// takes those with the denoiser's inputs, and gives the residuals of ExtraInputs.
  NetworkSpec network;
  /// For a Union model: how many types of hint it knows, and what it adds to the features of one.
  int types = 0;
  std::function<at::Tensor(const at::Tensor& features, int type)> type_bias = {};
  /// True if each residual is averaged over the picture, as Shuffle's are.
  bool pools_globally = false;
  bool takes_bgr = false;
  /// What a hint for repainting has under the mask.
  double masked_value = 0;
  /// How many pixels of the hint lie along one side of a latent.
  int size_factor = 8;
  Texts remarks = {};
};

struct IpAdapter {
  /// Turns an "encoding" of GraphShape::tokens rows into "LAYER.keys" and "LAYER.values".
  NetworkSpec network;
  /// How many keys it gives each layer.
  int tokens = 0;
  /// Plus takes the image encoder's hidden states, and the others its embedding.
  bool takes_states = false;
  int encoding_width = 0;
  /// For the modes "style" and "composition", the starts of the names of the layers that stay on.
  std::map<std::string, Texts> layers_of_mode = {};
  Texts remarks = {};
};

}  // namespace overpaint

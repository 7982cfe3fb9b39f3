// The parts that a UNet and its ControlNets share.
#pragma once

#include <map>

#include "graph/builder.h"
#include "nets/unet.h"

namespace overpaint {

/// The timestep's embedding with the model's other conditions, before its activation.
Value time_embedding(const Builder& net, const UNetConfig& config, const UNetShape& shape);

/// Emits resnets and transformers, which all take the same time embedding and prompts.
class UNetLayers {
 public:
  UNetLayers(const Builder& net, const UNetConfig& config, const UNetShape& shape, Value time);

  /// A block's resnet number `index`, and the transformer after it.
  Value layer(const Builder& block, const UNetConfig::Block& layout, size_t index, Value x);
  /// The down blocks and the middle block. Returns the skip connections, and then the middle's
  /// result.
  std::vector<Value> encode(Value x);

 private:
  Value project(const Builder& layer, Value x) const;
  Value transformer_layer(const Builder& layer, Value x, const UNetConfig::Block& layout);
  Value cross_attention(const Builder& layer, Value x, int heads);
  Value constant(const std::string& name, const Shape& shape);

  Builder net_;
  const UNetConfig& config_;
  const UNetShape& shape_;
  Value time_;
  std::map<std::string, Value> constants_;
  Value context_;
};

}  // namespace overpaint

// Normalisation layers.
#pragma once

#include "graph/op.h"

namespace overpaint::op {

/// The shape rule of a norm that has a scale and a bias for each channel.
Shape norm_result(const auto& norm, const Operands& in) {
  in.require_weight(norm.scale, {in[0].channels});
  in.require_weight(norm.bias, {in[0].channels});
  in.require(norm.scale.parts.empty() && norm.bias.parts.empty(), "stacks a norm's weights");
  in.require(!in.from_file || (norm.epsilon > 0 && norm.epsilon < 1), "has a bad epsilon");
  return in[0];
}

struct GroupNorm {
  Weight scale;
  Weight bias;
  int groups = 1;
  double epsilon = 0;
  bool silu = false;

  static constexpr Info kInfo{.name = "group_norm", .inputs = 1};
  static constexpr std::tuple kFields{
      Field{"scale", &GroupNorm::scale}, Field{"bias", &GroupNorm::bias},
      Field{"groups", &GroupNorm::groups}, Field{"epsilon", &GroupNorm::epsilon},
      Field{"silu", &GroupNorm::silu}};

  Shape result(const Operands& in) const {
    in.require_divisible(in[0].channels, groups, "groups");
    return norm_result(*this, in);
  }
  std::optional<Workload> workload(const Operands& in) const {
    return Workload{"norm", join(in[0].sizes(), "x"), in[0].elements()};
  }
};

struct LayerNorm {
  Weight scale;
  Weight bias;
  double epsilon = 0;

  static constexpr Info kInfo{.name = "layer_norm", .inputs = 1};
  static constexpr std::tuple kFields{Field{"scale", &LayerNorm::scale},
                                      Field{"bias", &LayerNorm::bias},
                                      Field{"epsilon", &LayerNorm::epsilon}};

  Shape result(const Operands& in) const { return norm_result(*this, in); }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

}  // namespace overpaint::op

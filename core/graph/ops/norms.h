// Normalisation layers.
#pragma once

#include "graph/op.h"

namespace overpaint::op {

/// The shape rule of a norm that has a scale and a bias for each channel.
Shape norm_result(const auto& norm, const Operands& in) {
  in.require_weight(norm.scale, {in[0].channels});
  in.require_weight(norm.bias, {in[0].channels});
  in.require(norm.scale.parts.empty() && norm.bias.parts.empty(), "stacks a norm's weights");
  in.require_epsilon(norm.epsilon);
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

/// An optional second input multiplies the result by 1 plus its value, and a third is added.
struct RmsNorm {
  Weight scale;
  double epsilon = 0;
  /// True if the weight is stored as its difference from 1.
  bool zero_centred = false;
  bool silu = false;

  static constexpr Info kInfo{
      .name = "rms_norm", .inputs = 1, .optional_inputs = 2, .since_version = 3};
  static constexpr std::tuple kFields{
      Field{"scale", &RmsNorm::scale}, Field{"epsilon", &RmsNorm::epsilon},
      Field{"zero_centred", &RmsNorm::zero_centred}, Field{"silu", &RmsNorm::silu}};

  Shape result(const Operands& in) const {
    in.require_weight(scale, {in[0].channels});
    in.require_epsilon(epsilon);
    in.require_vectors_from(1);
    return in[0];
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// A layer norm without weights, times 1 plus the second input, plus the third if there is one.
struct AdaLayerNorm {
  double epsilon = 0;

  static constexpr Info kInfo{
      .name = "ada_layer_norm", .inputs = 2, .optional_inputs = 1, .since_version = 3};
  static constexpr std::tuple kFields{Field{"epsilon", &AdaLayerNorm::epsilon}};

  Shape result(const Operands& in) const {
    in.require_epsilon(epsilon);
    in.require_vectors_from(1);
    return in[0];
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// Prepares queries or keys: an RMS norm of each head if there is a scale, and then the rotary
/// position embedding (RoPE) if there is a second input. That input has a row for each token, with
/// `head_width` cosines and then as many sines.
struct QkNorm {
  std::optional<Weight> scale;
  int head_width = 0;
  double epsilon = 1e-6;
  /// True if the weight is stored as its difference from 1.
  bool zero_centred = false;
  /// True to pair each channel with the one half a head away, and false with its neighbour.
  bool rotates_halves = false;
  /// The row of the second input that belongs to the first token.
  int first_token = 0;

  static constexpr int kMaxHeadWidth = 512;
  static constexpr Info kInfo{
      .name = "qk_norm", .inputs = 1, .optional_inputs = 1, .exact_input = 1, .since_version = 3};
  static constexpr std::tuple kFields{Field{"scale", &QkNorm::scale},
                                      Field{"head_width", &QkNorm::head_width},
                                      Field{"epsilon", &QkNorm::epsilon},
                                      Field{"zero_centred", &QkNorm::zero_centred},
                                      Field{"rotates_halves", &QkNorm::rotates_halves},
                                      Field{"first_token", &QkNorm::first_token}};

  Shape result(const Operands& in) const {
    in.require(head_width > 0 && head_width <= kMaxHeadWidth && head_width % 2 == 0 &&
                   in[0].channels % head_width == 0,
               "has heads of an unsupported width");
    if (scale) in.require_weight(*scale, {head_width});
    in.require_epsilon(epsilon);
    if (in.shapes.size() == 1) return in[0];
    in.require(in[1] == Shape{in[0].batch, 1, in[1].width, int64_t{2} * head_width} &&
                   first_token + in[0].pixels() <= in[1].width,
               "has rotations that do not fit its tokens");
    return in[0];
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

}  // namespace overpaint::op

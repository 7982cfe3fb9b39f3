// The ops that cut and join sequences of tokens.
#pragma once

#include "graph/op.h"

namespace overpaint::op {

/// Joins two inputs into one sequence. A picture has one token for each pixel.
struct JoinTokens {
  static constexpr Info kInfo{.name = "join_tokens", .inputs = 2, .since_version = 3};
  static constexpr std::tuple kFields{};

  Shape result(const Operands& in) const {
    in.require(in[0].batch == in[1].batch && in[0].channels == in[1].channels,
               "joins tokens of different widths");
    return {in[0].batch, 1, in[0].pixels() + in[1].pixels(), in[0].channels};
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// Takes as many tokens and channels as the node's shape has.
struct Slice {
  int first_token = 0;
  int first_channel = 0;

  static constexpr Info kInfo{.name = "slice", .inputs = 1, .since_version = 3};
  static constexpr std::tuple kFields{Field{"first_token", &Slice::first_token},
                                      Field{"first_channel", &Slice::first_channel}};

  Shape result(const Operands& in) const {
    in.require(in.declared.batch == in[0].batch &&
                   first_token + in.declared.pixels() <= in[0].pixels() &&
                   first_channel + in.declared.channels <= in[0].channels,
               "takes more than its input has");
    return in.declared;
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// The same elements in the node's shape.
struct Reshape {
  static constexpr Info kInfo{.name = "reshape", .inputs = 1, .since_version = 3};
  static constexpr std::tuple kFields{};

  Shape result(const Operands& in) const {
    in.require(in.declared.elements() == in[0].elements(), "reshapes a value to another size");
    return in.declared;
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// Swaps the tokens and the channels.
struct Transpose {
  static constexpr Info kInfo{.name = "transpose", .inputs = 1, .since_version = 3};
  static constexpr std::tuple kFields{};

  Shape result(const Operands& in) const {
    return {in[0].batch, 1, in[0].channels, in[0].pixels()};
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// Keeps as many of each sequence's tokens as the third input says, and takes the others from the
/// second input.
struct PadTokens {
  static constexpr Info kInfo{
      .name = "pad_tokens", .inputs = 3, .exact_input = 2, .since_version = 3};
  static constexpr std::tuple kFields{};

  Shape result(const Operands& in) const {
    in.require(in[0] == in[1] && in[0].height == 1 && in[2] == Shape{in[0].batch, 1, 1, 1},
               "pads with tokens of another shape");
    return in[0];
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

}  // namespace overpaint::op

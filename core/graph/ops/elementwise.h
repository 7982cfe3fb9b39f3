// The ops that work on each element by itself.
#pragma once

#include "graph/op.h"

namespace overpaint::op {

struct Activate {
  Activation activation = Activation::None;

  static constexpr Info kInfo{.name = "activate", .inputs = 1, .optional_inputs = 1};
  static constexpr std::tuple kFields{Field{"activation", &Activate::activation}};

  Shape result(const Operands& in) const {
    in.require(activation != Activation::None, "names no activation");
    if (activation == Activation::Prelu) in.require_slopes(in[0].channels);
    in.require(in.shapes.size() == 1 || activation == Activation::Prelu,
               "has a wrong number of inputs");
    if (!is_gated(activation)) return in[0];
    in.require_divisible(in[0].channels, 2, "halves");
    return in[0].with_channels(in[0].channels / 2);
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// The second input may be one vector for each batch entry.
struct Add {
  static constexpr Info kInfo{.name = "add", .inputs = 2};
  static constexpr std::tuple kFields{};

  Shape result(const Operands& in) const {
    in.require_addend(in[1], in[0]);
    return in[0];
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// Multiplies the first input by the second, which may be one vector for each batch entry, and adds
/// the third if there is one.
struct Gate {
  static constexpr Info kInfo{
      .name = "gate", .inputs = 2, .optional_inputs = 1, .since_version = 3};
  static constexpr std::tuple kFields{};

  Shape result(const Operands& in) const {
    in.require_addend(in[1], in[0]);
    in.require(in.shapes.size() == 2 || in[2] == in[0], "adds values of different shapes");
    return in[0];
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

}  // namespace overpaint::op

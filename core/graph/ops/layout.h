// The ops that copy values to other places.
#pragma once

#include "graph/op.h"

namespace overpaint::op {

/// Joins two inputs along the channels.
struct Concat {
  static constexpr Info kInfo{.name = "concat", .inputs = 2};
  static constexpr std::tuple kFields{};

  Shape result(const Operands& in) const {
    in.require(in[0].with_channels(0) == in[1].with_channels(0), "joins values of different sizes");
    return in[0].with_channels(in[0].channels + in[1].channels);
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// Nearest-neighbour enlargement to the node's height and width.
struct Upsample {
  static constexpr Info kInfo{.name = "upsample", .inputs = 1};
  static constexpr std::tuple kFields{};

  Shape result(const Operands& in) const {
    return {in[0].batch, in.declared.height, in.declared.width, in[0].channels};
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// Bilinear resizing to the node's height and width, with the corner pixels aligned.
struct Interpolate {
  static constexpr Info kInfo{.name = "interpolate", .inputs = 1, .since_version = 4};
  static constexpr std::tuple kFields{};

  Shape result(const Operands& in) const { return Upsample().result(in); }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// Takes from each sequence the token at the position that the second input gives.
struct Pick {
  static constexpr Info kInfo{.name = "pick", .inputs = 2, .exact_input = 1, .saved = false};
  static constexpr std::tuple kFields{};

  Shape result(const Operands& in) const { return {in[0].batch, 1, 1, in[0].channels}; }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

}  // namespace overpaint::op

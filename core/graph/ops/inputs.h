// A network's inputs, and the ops that turn numbers into vectors.
#pragma once

#include "graph/op.h"

namespace overpaint::op {

struct Input {
  std::string name;
  /// Stays fp32 at every precision, as timesteps and token ids must.
  bool exact = false;
  /// Stays the same from step to step, as a prompt does, so work that depends only on it is cached.
  bool constant = false;

  static constexpr Info kInfo{.name = "input", .inputs = 0};
  // Released graph files call a constant input "steady".
  static constexpr std::tuple kFields{Field{"name", &Input::name}, Field{"exact", &Input::exact},
                                      Field{"steady", &Input::constant}};

  Shape result(const Operands& in) const { return in.declared; }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// Looks up token ids and adds the position embeddings. A negative id selects the second input's
/// vector at that position instead.
struct Embed {
  Weight tokens;
  Weight positions;

  static constexpr Info kInfo{.name = "embed", .inputs = 2, .exact_input = 0, .saved = false};
  static constexpr std::tuple kFields{Field{"tokens", &Embed::tokens},
                                      Field{"positions", &Embed::positions}};

  Shape result(const Operands& in) const { return in[1]; }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// Turns each channel into `width` sines and cosines.
struct Sinusoid {
  int width = 0;
  bool cosines_first = true;
  double frequency_shift = 0;

  static constexpr Info kInfo{.name = "sinusoid", .inputs = 1, .exact_input = 0};
  static constexpr std::tuple kFields{Field{"width", &Sinusoid::width},
                                      Field{"cosines_first", &Sinusoid::cosines_first},
                                      Field{"frequency_shift", &Sinusoid::frequency_shift}};

  Shape result(const Operands& in) const {
    in.require_divisible(width, 2, "halves");
    return in[0].with_channels(in[0].channels * width);
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

/// A weight as one vector, repeated for each row of the node's shape.
struct Parameter {
  Weight weight;

  static constexpr Info kInfo{.name = "parameter", .inputs = 0, .since_version = 3};
  static constexpr std::tuple kFields{Field{"weight", &Parameter::weight}};

  Shape result(const Operands& in) const {
    in.require(
        weight.shape.size() == 2 && weight.shape[0] * weight.shape[1] == in.declared.channels,
        "has a table of another size");
    return in.declared;
  }
  std::optional<Workload> workload(const Operands&) const { return kUntuned; }
};

}  // namespace overpaint::op

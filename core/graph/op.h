// The parts of an op's declaration. An op is a struct in graph/ops/ that holds its arguments, and:
//   kInfo       its name and inputs;
//   kFields     its arguments again, for graph files and for finding its weights;
//   result()    the shape of its result, for both the builder and the check of a graph file;
//   workload()  how the tuner sees it, or kUntuned.
#pragma once

#include <optional>
#include <tuple>

#include "base/errors.h"
#include "graph/tensors.h"

namespace overpaint::op {

struct Info {
  /// The op's name in graph files.
  std::string_view name;
  int inputs = -1;
  int optional_inputs = 0;
  /// The index of the input that must be an exact Input. No other input may be one.
  std::optional<size_t> exact_input = {};
  /// False for an op that graph files may not hold. Its fields are left out of fingerprints too.
  bool saved = true;
  /// The first version of graph files that has the op.
  int since_version = 1;
};

template <class Kind, class Type>
struct Field {
  const char* key;
  Type Kind::* member;
};

/// Calls `visit(key, member)` for each field of an op.
template <class Kind>
void for_each_field(Kind& op, const auto& visit) {
  std::apply([&](const auto&... field) { (visit(field.key, op.*field.member), ...); }, op.kFields);
}

/// The shapes of an op's inputs. Kernels trust these, so an op's `result` must check everything
/// that its kernels assume. The checks throw InputError.
struct Operands {
  std::vector<Shape> shapes;
  /// The result's shape as the network or the file gives it. A shape rule reads only the sizes that
  /// the op's inputs and arguments do not determine.
  Shape declared;
  std::string_view block;
  bool from_file = false;

  const Shape& operator[](size_t index) const { return shapes.at(index); }

  /// `fault` continues the sentence "The model's configuration ...".
  void require(bool condition, std::string_view fault) const {
    if (!condition) throw InputError("The model's configuration ", fault, " in ", block, ".");
  }
  void require_divisible(int64_t channels, int parts, std::string_view what) const {
    if (parts > 0 && channels % parts == 0) return;
    throw InputError("The model's configuration splits ", channels, " channels into ", parts, " ",
                     what, " in ", block, ", which cannot be done.");
  }
  void require_weight(const Weight& weight, const std::vector<int64_t>& shape) const {
    require(weight.shape == shape, "has a weight that does not fit its input");
  }
  /// An addend has the shape of the result, or is one vector for each batch entry.
  void require_addend(const Shape& addend, const Shape& result) const {
    require(addend == result || addend == Shape{result.batch, 1, 1, result.channels},
            "adds values of different shapes");
  }

  /// A PReLU has exactly two inputs, and the second holds a slope for each channel.
  void require_slopes(int64_t channels) const {
    require(shapes.size() == 2 && shapes[1] == Shape{.channels = channels},
            "has slopes that do not fit");
  }

  /// The inputs from `first` on are each one vector for each batch entry of the first input.
  void require_vectors_from(size_t first) const {
    for (size_t index = first; index < shapes.size(); ++index) {
      require(shapes[index] == Shape{shapes[0].batch, 1, 1, shapes[0].channels},
              "modulates with a vector of another shape");
    }
  }
  void require_epsilon(double epsilon) const {
    require(!from_file || (epsilon > 0 && epsilon < 1), "has a bad epsilon");
  }
};

struct Workload {
  /// A value of `overpaint tune --op`.
  std::string kind;
  /// Everything that a kernel's speed depends on. Tuning files are keyed by it.
  std::string sizes;
  /// A rough count, so that the tuner can start with the costliest ops.
  int64_t multiplications = 0;
};

/// The workload of an op that has no kernels for the tuner to choose among.
constexpr std::nullopt_t kUntuned = std::nullopt;

}  // namespace overpaint::op

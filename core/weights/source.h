#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "graph/graph.h"

namespace at {
class Tensor;
}

namespace overpaint {

/// A tensor that is listed, and read only when it is asked for.
struct StoredTensor {
  std::vector<int64_t> shape;
  /// Gives a new fp32 tensor on the CPU, with as many elements as `shape`.
  std::function<at::Tensor()> read;
};

/// Where a network's weights come from: a file, its shards or a seed.
struct WeightSource {
  /// Names it in errors.
  std::string origin;
  std::map<std::string, StoredTensor> tensors;

  /// Throws InputError unless each of `weights` is here with its shape. It reads no data.
  void require(const std::vector<Weight>& weights) const;

  at::Tensor read(const Weight& weight) const;

  /// Gives each tensor the name that `new_name` returns for its present one.
  void rename(const std::function<std::string(std::string)>& new_name);
};

/// Random weights that keep activations near unit size. Each depends on its name and `seed` alone.
WeightSource seeded_weights(const std::vector<Weight>& weights, uint64_t seed);

}  // namespace overpaint

#pragma once

#include <list>

#include "runtime/network.h"

namespace overpaint {

/// One of a model's networks in memory: its weights, and its graphs for the shapes last used.
class Component {
 public:
  Component(WeightSource source, const Target& target, Arena& arena);

  /// The network that `key` names, which stays valid until the next call. If it is new, `build`
  /// gives its graph, and those of its weights that are not yet in memory are read.
  Network& prepare(const std::string& key, const std::function<Graph()>& build,
                   const std::stop_token& stop);

 private:
  static constexpr size_t kMaxNetworks = 9;

  std::unique_ptr<Backend> backend_;
  PackedWeights weights_;
  Arena& arena_;
  /// The most recently used comes first.
  std::list<std::pair<std::string, Network>> networks_;
};

}  // namespace overpaint

#pragma once

#include "weights/source.h"

namespace overpaint {

/// Pairs of name fragments: the original one, and its diffusers equivalent.
using NamePairs = std::vector<std::pair<std::string, std::string>>;

/// Replaces the first of `prefixes` that the name starts with, and then each of `parts`.
std::string translate(std::string name, const NamePairs& prefixes, const NamePairs& parts);

/// A layer whose rows are several layers of our network, such as queries, keys and values.
struct FusedLayer {
  /// The end of the layer's name, and what replaces it in the name of each part.
  std::string ending;
  std::vector<std::string> parts;
  /// This many of the first parts are square matrices. The others share the rest equally.
  int square_parts = 0;
};

/// How other programs name a network's tensors. Fused layers are looked for after the renaming.
struct Dialect {
  NamePairs prefixes = {};
  NamePairs parts = {};
  std::vector<FusedLayer> fused = {};

  /// Gives the tensors our names, and splits the fused ones.
  WeightSource standardise(WeightSource source) const;

  /// Maps each of `aliases` that names a layer of `network` to that layer or, for a fused one, to
  /// its parts. An alias is a name in any dialect with underscores for dots, as LoraLayer has it.
  std::map<std::string, std::vector<std::string>> find_layers(
      const std::vector<std::string>& aliases, const WeightSource& network) const;
};

}  // namespace overpaint

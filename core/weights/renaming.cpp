#include "weights/renaming.h"

#include <algorithm>

#include "base/strings.h"

namespace overpaint {
namespace {

std::string with_underscores(std::string name) {
  std::ranges::replace(name, '.', '_');
  return name;
}

NamePairs with_underscores(NamePairs pairs) {
  for (auto& [from, to] : pairs)
    std::tie(from, to) = std::pair(with_underscores(from), with_underscores(to));
  return pairs;
}

/// Leaves a tensor whose shape does not fit as it is, so that the check of the weights names it.
void split(WeightSource& source, const FusedLayer& layer, const std::string& kind) {
  for (const auto& [name, whole] : std::map(source.tensors)) {
    std::string stem = name;
    if (!remove_suffix(stem, layer.ending + kind) || whole.shape.empty()) continue;
    const int64_t width = whole.shape.back();
    const int64_t rest = whole.shape[0] - layer.square_parts * width;
    const int64_t sharers = std::ssize(layer.parts) - layer.square_parts;
    if (rest <= 0 || rest % sharers != 0) continue;
    int64_t first = 0;
    for (int index = 0; const std::string& part : layer.parts) {
      const int64_t count = index++ < layer.square_parts ? width : rest / sharers;
      source.tensors[str(stem, part, kind)] = whole.rows(first, count);
      first += count;
    }
    source.tensors.erase(name);
  }
}

}  // namespace

std::string translate(std::string name, const NamePairs& prefixes, const NamePairs& parts) {
  for (const auto& [from, to] : prefixes) {
    if (!remove_prefix(name, from)) continue;
    name.insert(0, to);
    break;
  }
  for (const auto& [from, to] : parts) replace_first(name, from, to);
  return name;
}

WeightSource Dialect::standardise(WeightSource source) const {
  source.rename([&](const std::string& name) { return translate(name, prefixes, parts); });
  for (const FusedLayer& layer : fused) {
    for (const char* kind : {".weight", ".bias"}) split(source, layer, kind);
  }
  return source;
}

std::map<std::string, std::vector<std::string>> Dialect::find_layers(
    const std::vector<std::string>& aliases, const WeightSource& network) const {
  // The keys end in an underscore, as the fragments of the translation do.
  std::map<std::string, std::vector<std::string>> known;
  for (const auto& [tensor_name, tensor] : network.tensors) {
    std::string name = tensor_name;
    if (!remove_suffix(name, ".weight")) continue;
    known[with_underscores(name + ".")] = {name};
    for (const FusedLayer& layer : fused) {
      std::string stem = name;
      if (!remove_suffix(stem, layer.parts.front())) continue;
      std::vector<std::string> names = layer.parts;
      for (std::string& part : names) part.insert(0, stem);
      if (network.has(names.back() + ".weight"))
        known[with_underscores(str(stem, layer.ending, "."))] = names;
    }
  }

  const NamePairs alias_prefixes = with_underscores(prefixes);
  const NamePairs alias_parts = with_underscores(parts);
  std::map<std::string, std::vector<std::string>> found;
  for (const std::string& alias : aliases) {
    // LoraFile takes "transformer" for a wrapper, and adds "0" to every "to_out".
    std::string without_index = alias;
    remove_suffix(without_index, "0");
    for (const std::string& name : {alias + "_", str("transformer_", alias, "_"), without_index,
                                    translate(alias + "_", alias_prefixes, alias_parts)}) {
      if (known.contains(name)) found.emplace(alias, known.at(name));
    }
  }
  return found;
}

}  // namespace overpaint

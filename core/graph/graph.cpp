#include "graph/graph.h"

namespace overpaint {

std::vector<Weight> Graph::weights() const {
  std::vector<Weight> all;
  for (const Node& node : nodes) {
    if (const auto* conv = node.as<op::Conv>()) {
      all.push_back(conv->weight);
      if (conv->bias) all.push_back(*conv->bias);
    } else if (const auto* group_norm = node.as<op::GroupNorm>()) {
      all.insert(all.end(), {group_norm->scale, group_norm->bias});
    } else if (const auto* layer_norm = node.as<op::LayerNorm>()) {
      all.insert(all.end(), {layer_norm->scale, layer_norm->bias});
    } else if (const auto* embed = node.as<op::Embed>()) {
      all.insert(all.end(), {embed->tokens, embed->positions});
    }
  }
  return all;
}

}  // namespace overpaint

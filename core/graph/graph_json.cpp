#include "graph/graph_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"

namespace overpaint {
namespace {

/// In the order of Activation.
constexpr std::array<std::string_view, 12> kActivationNames{
    "none",      "silu", "gelu",    "quick_gelu", "geglu",      "swiglu",
    "tanh_gelu", "tanh", "sigmoid", "relu",       "leaky_relu", "prelu"};

Json as_json(const auto& value) { return value; }
Json as_json(Activation activation) { return kActivationNames[static_cast<size_t>(activation)]; }
Json as_json(const Weight& weight) {
  Json json{{"name", weight.name}, {"shape", weight.shape}};
  if (!weight.parts.empty()) json["parts"] = weight.parts;
  return json;
}
Json as_json(const std::optional<Weight>& weight) { return weight ? as_json(*weight) : Json(); }

size_t index_of(const Config& name, const auto& names) {
  const auto found = std::ranges::find(names, name.text());
  if (found == names.end()) name.reject("must be one of " + join(names));
  return found - names.begin();
}

std::vector<int64_t> read_sizes(const Config& list) {
  std::vector<int64_t> sizes;
  for (const Config& size : list.items()) sizes.push_back(size.integer());
  return sizes;
}

void read(const Config& json, std::string& value) { value = json.text(); }
void read(const Config& json, bool& value) { value = json.flag(false); }
void read(const Config& json, int& value) { value = json.integer({}, 0); }
void read(const Config& json, double& value) { value = json.number(); }
void read(const Config& json, Activation& value) {
  value = static_cast<Activation>(index_of(json, kActivationNames));
}
void read(const Config& json, Weight& value) {
  value = {json["name"].text(), read_sizes(json["shape"])};
  if (!json["parts"].is_set()) return;
  for (const Config& part : json["parts"].items()) value.parts.push_back(part.text());
  if (value.parts.empty() || value.shape.empty() || value.shape[0] % std::ssize(value.parts) != 0) {
    json["parts"].reject("must divide the weight's first axis evenly");
  }
}
void read(const Config& json, std::optional<Weight>& value) {
  if (json.is_set()) read(json, value.emplace());
}

/// The op of that name, with default arguments.
template <class... Kinds>
Op blank_op(const Config& name, const std::variant<Kinds...>&) {
  return std::array{Op(Kinds())...}[index_of(name, std::array{Kinds::kInfo.name...})];
}

/// Reads the index of one of the first `earlier` nodes.
NodeId read_id(const Config& json, size_t earlier) {
  return json.integer({}, 0, static_cast<int>(earlier) - 1);
}

Node read_node(const Config& json, size_t earlier) {
  const std::vector<int64_t> sizes = read_sizes(json["shape"]);
  if (sizes.size() != 4) json["shape"].reject("must have 4 entries");
  Node node{blank_op(json["op"], Op()),
            {},
            {sizes[0], sizes[1], sizes[2], sizes[3]},
            json["block"].text()};
  if (!node.info().saved) json["op"].reject("names an op that a graph file may not hold");
  for (const Config& input : json["inputs"].items()) node.inputs.push_back(read_id(input, earlier));
  const auto read_field = [&](const char* key, auto& member) { read(json[key], member); };
  std::visit([&](auto& kind) { op::for_each_field(kind, read_field); }, node.op);
  return node;
}

/// Why a node from a file is not safe to run, if it is not. Its inputs are in `graph`.
std::optional<std::string> find_fault(const Graph& graph, const Node& node) {
  const Shape& shape = node.shape;
  const std::string sizes = str("[", join(shape.sizes()), "]");
  // A sequence of tokens may be longer than a picture's side, and may be a batch of short ones.
  const bool is_sequence = shape.height == 1;
  if (shape.batch > (is_sequence ? 1 << 16 : 128) ||
      std::max(shape.height, shape.width) > (is_sequence ? 1 << 20 : 8192) ||
      shape.elements() >> 40 != 0) {
    return str("its value of ", sizes, " is too large");
  }
  std::string fault = "its op's inputs and arguments do not give the shape " + sizes;
  try {
    return graph.result_shape(node, true) == shape ? std::nullopt : std::optional(fault);
  } catch (const InputError&) {
    return fault;
  }
}

}  // namespace

Json graph_to_json(const Graph& graph) {
  Json nodes = Json::array();
  for (const Node& node : graph.nodes) {
    Json& json = nodes.emplace_back(Json{{"op", node.info().name},
                                         {"inputs", node.inputs},
                                         {"shape", node.shape.sizes()},
                                         {"block", node.block}});
    if (!node.info().saved) continue;
    const auto write_field = [&](const char* key, const auto& member) {
      json[key] = as_json(member);
    };
    std::visit([&](const auto& kind) { op::for_each_field(kind, write_field); }, node.op);
  }
  return {{"nodes", std::move(nodes)}, {"outputs", graph.outputs}};
}

Graph graph_from_json(const Config& json) {
  const std::vector<Config> nodes = json["nodes"].items();
  if (nodes.size() > kMaxGraphNodes) {
    json["nodes"].reject(str("may have at most ", kMaxGraphNodes, " entries"));
  }
  Graph graph;
  for (const Config& node : nodes) {
    graph.nodes.push_back(read_node(node, graph.nodes.size()));
    if (const auto fault = find_fault(graph, graph.nodes.back())) node["block"].reject(*fault);
  }
  for (const std::string& name : json["outputs"].keys()) {
    graph.outputs[name] = read_id(json["outputs"][name], graph.nodes.size());
  }
  return graph;
}

std::string fingerprint(const Graph& graph) {
  return sha256_text(json_text(graph_to_json(graph))).substr(0, 16);
}

}  // namespace overpaint

#include "graph/graph.h"

#include <algorithm>

namespace overpaint {
namespace {

/// True if the op's fields, in the order of kFields, initialise every one of its members.
template <class Kind, class... Types>
consteval bool covers_members(const std::tuple<op::Field<Kind, Types>...>&) {
  return requires { Kind{Types()...}; } && !requires { Kind{Types()..., {}}; };
}

template <class Kind, class... All>
consteval void check_declaration() {
  static_assert(!Kind::kInfo.name.empty() && ((Kind::kInfo.name == All::kInfo.name) + ...) == 1,
                "An op's kInfo needs a name that no other op has.");
  static_assert(Kind::kInfo.inputs >= 0, "An op's kInfo must say how many inputs it takes.");
  static_assert(covers_members<Kind>(Kind::kFields),
                "An op's kFields must list each of its members, in order.");
}

template <class... Kinds>
consteval bool check_declarations(const std::variant<Kinds...>*) {
  return (check_declaration<Kinds, Kinds...>(), ..., true);
}

static_assert(check_declarations(static_cast<Op*>(nullptr)));

op::Operands operands_of(const Graph& graph, const Node& node, bool from_file) {
  op::Operands operands{{}, node.shape, node.block, from_file};
  for (const NodeId id : node.inputs) operands.shapes.push_back(graph.nodes[id].shape);
  return operands;
}

}  // namespace

Weight Weight::stack(const std::vector<Weight>& weights) {
  Weight stacked{"", weights.front().shape};
  for (const Weight& weight : weights) stacked.parts.push_back(weight.name);
  stacked.name = join(stacked.parts, " + ");
  stacked.shape.front() *= std::ssize(weights);
  return stacked;
}

std::vector<Weight> Weight::sources() const {
  if (parts.empty()) return {*this};
  std::vector<Weight> all;
  for (const std::string& part : parts) {
    all.push_back({part, shape});
    all.back().shape.front() /= std::ssize(parts);
  }
  return all;
}

const op::Info& Node::info() const {
  return *std::visit([](const auto& kind) { return &kind.kInfo; }, op);
}

std::vector<Weight> Node::weights() const {
  std::vector<Weight> all;
  const auto add = [&]<class Type>(const char*, const Type& member) {
    if constexpr (std::is_convertible_v<Type, std::optional<Weight>>) {
      if (const std::optional<Weight>& weight = member) {
        std::ranges::move(weight->sources(), std::back_inserter(all));
      }
    }
  };
  std::visit([&](const auto& kind) { op::for_each_field(kind, add); }, op);
  return all;
}

std::vector<Weight> Graph::weights() const {
  std::vector<Weight> all;
  for (const Node& node : nodes) std::ranges::move(node.weights(), std::back_inserter(all));
  return all;
}

Shape Graph::result_shape(const Node& node, bool from_file) const {
  const op::Info& info = node.info();
  const op::Operands operands = operands_of(*this, node, from_file);
  const int64_t extra = std::ssize(node.inputs) - info.inputs;
  operands.require(extra >= 0 && extra <= info.optional_inputs, "has a wrong number of inputs");
  for (size_t index = 0; index < node.inputs.size(); ++index) {
    const auto* input = nodes[node.inputs[index]].as<op::Input>();
    operands.require((input && input->exact) == (info.exact_input == index),
                     "mixes up exact and ordinary inputs");
  }
  return std::visit([&](const auto& kind) { return kind.result(operands); }, node.op);
}

std::optional<op::Workload> Graph::workload(const Node& node) const {
  const op::Operands operands = operands_of(*this, node, false);
  return std::visit([&](const auto& kind) { return kind.workload(operands); }, node.op);
}

}  // namespace overpaint

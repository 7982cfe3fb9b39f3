#include "runtime/dispatch_name.h"

namespace overpaint {

std::string dispatch_kind(const Node& node) {
  // The kind does not depend on any shape, so the result's stands in for the inputs'.
  const op::Operands operands{std::vector(node.inputs.size(), node.shape), node.shape, node.block};
  const auto workload = std::visit([&](const auto& op) { return op.workload(operands); }, node.op);
  return workload ? workload->kind : "";
}

std::string dispatch_name(const Graph& graph, const Node& node, Precision precision) {
  const op::Workload workload = graph.workload(node).value();
  return str(workload.kind, " ", workload.sizes, ", ", name_of(precision));
}

}  // namespace overpaint

// A network as a list of coarse ops over named weights. It holds no tensors.
#pragma once

#include <map>
#include <variant>

#include "graph/ops/elementwise.h"
#include "graph/ops/inputs.h"
#include "graph/ops/layout.h"
#include "graph/ops/norms.h"
#include "graph/ops/patches.h"
#include "graph/ops/products.h"
#include "graph/ops/tokens.h"

namespace overpaint {

/// An op that is added here does not compile until its declaration is complete (see graph/op.h),
/// and the reference, CPU and CUDA back ends each say how they run it.
using Op = std::variant<op::Input, op::Conv, op::GroupNorm, op::LayerNorm, op::Attention,
                        op::Activate, op::Add, op::Concat, op::Upsample, op::Embed, op::Sinusoid,
                        op::Pick, op::RmsNorm, op::AdaLayerNorm, op::QkNorm, op::MaskedAttention,
                        op::Gate, op::Parameter, op::JoinTokens, op::Slice, op::Reshape,
                        op::Transpose, op::PadTokens, op::Patchify, op::Unpatchify, op::AverageDown,
                        op::RepeatUp, op::Interpolate, op::WindowAttention>;

using NodeId = size_t;

/// An op and the value that it makes.
struct Node {
  Op op;
  std::vector<NodeId> inputs;
  Shape shape;
  /// The block of the network that it belongs to, such as "down_blocks.0.resnets.1".
  std::string block;

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&op);
  }

  const op::Info& info() const;
  /// Every tensor in the model's files that the op reads.
  std::vector<Weight> weights() const;
};

struct Graph {
  /// A node comes after its inputs.
  std::vector<Node> nodes;
  std::map<std::string, NodeId> outputs;

  std::vector<Weight> weights() const;
  /// The shape that a node's op gives. Throws InputError if the op cannot take those inputs.
  Shape result_shape(const Node& node, bool from_file = false) const;
  std::optional<op::Workload> workload(const Node& node) const;
};

}  // namespace overpaint

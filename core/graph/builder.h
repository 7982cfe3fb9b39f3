#pragma once

#include "graph/graph.h"

namespace overpaint {

struct Value {
  NodeId id = 0;
  Shape shape;

  int64_t channels() const { return shape.channels; }
};

enum class Bias : uint8_t { Without, With };

struct Window {
  int kernel = 3;
  int stride = 1;
  int padding_before = 1;
  int padding_after = 1;
};

constexpr Window kPointwise{.kernel = 1, .padding_before = 0, .padding_after = 0};

/// Emits ops into a graph from one place in a network's tree of names: `block / "norm1"` is the
/// layer whose weights are named "<block>.norm1.weight" and "<block>.norm1.bias".
class Builder {
 public:
  explicit Builder(Graph& graph) : graph_(&graph) {}

  Builder operator/(const std::string& child) const;
  Builder operator/(size_t index) const { return *this / std::to_string(index); }

  Value input(op::Input input, Shape shape) const;
  void output(const std::string& name, Value value) const;

  Value conv(Value x, int64_t channels, Window window = {}) const;
  Value linear(Value x, int64_t channels, Bias bias = Bias::With) const;
  Value group_norm(Value x, int groups, double epsilon) const;
  Value layer_norm(Value x, double epsilon) const;
  Value embed(Value ids, Value own_vectors, int64_t vocabulary) const;

  Value attention(Value queries, Value keys, Value values, op::Attention attention) const;
  Value activate(Value x, Activation activation) const;
  Value silu(Value x) const { return activate(x, Activation::Silu); }
  Value add(Value x, Value addend) const;
  Value concat(Value first, Value second) const;
  Value upsample(Value x, int64_t height, int64_t width) const;
  Value sinusoid(Value x, op::Sinusoid sinusoid) const;
  Value pick(Value tokens, Value positions) const;

 private:
  Value emit(Op op, std::vector<NodeId> inputs, Shape shape) const;
  Weight weight(const std::string& name, std::vector<int64_t> shape) const;
  void require_divisible(int64_t channels, int parts, const char* what) const;

  Graph* graph_;
  std::string path_;
};

}  // namespace overpaint

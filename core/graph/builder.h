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
  /// Zeros above and to the left. There are kernel / 2 below and to the right.
  int padding_before = 1;
};

constexpr Window kPointwise{.kernel = 1, .padding_before = 0};

/// Emits ops into a graph from one place in a network's tree of names: `block / "norm1"` is the
/// layer whose weights are named "<block>.norm1.weight" and "<block>.norm1.bias".
class Builder {
 public:
  explicit Builder(Graph& graph) : graph_(&graph) {}

  Builder operator/(const std::string& child) const;
  Builder operator/(size_t index) const { return *this / std::to_string(index); }
  const std::string& path() const { return path_; }

  /// Adds any op, and throws InputError if its inputs do not suit it. See Operands::declared.
  Value emit(Op op, std::initializer_list<Value> inputs, Shape declared = {}) const;
  Weight weight(const std::string& name, std::vector<int64_t> shape) const;

  Value input(op::Input input, Shape shape) const { return emit(std::move(input), {}, shape); }
  void output(const std::string& name, Value value) const;

  Value conv(Value x, int64_t channels, Window window = {}) const;
  Value linear(Value x, int64_t channels, Bias bias = Bias::With) const;
  /// SwiGLU from two layers without biases, in one product: the SiLU of `gate` times `up`.
  Value swiglu(Value x, int64_t channels, const std::string& gate, const std::string& up) const;
  Value group_norm(Value x, int groups, double epsilon) const;
  Value layer_norm(Value x, double epsilon) const;
  Value rms_norm(Value x, double epsilon) const;
  Value embed(Value ids, Value own_vectors, int64_t vocabulary) const;

  Value attention(Value queries, Value keys, Value values, op::Attention attention) const {
    return emit(attention, {queries, keys, values});
  }
  Value activate(Value x, Activation kind) const { return emit(op::Activate{kind}, {x}); }
  Value silu(Value x) const { return activate(x, Activation::Silu); }
  /// PyTorch's PReLU, whose weight has a slope for each channel.
  Value prelu(Value x) const;
  Value add(Value x, Value addend) const { return emit(op::Add{}, {x, addend}); }
  Value concat(Value first, Value second) const { return emit(op::Concat{}, {first, second}); }
  Value upsample(Value x, int64_t height, int64_t width) const {
    return emit(op::Upsample{}, {x}, {.height = height, .width = width});
  }
  Value sinusoid(Value x, op::Sinusoid sinusoid) const { return emit(sinusoid, {x}); }
  Value pick(Value tokens, Value positions) const { return emit(op::Pick{}, {tokens, positions}); }
  /// `residual` plus `x` times `gate`.
  Value add_gated(Value residual, Value x, Value gate) const {
    return emit(op::Gate{}, {x, gate, residual});
  }
  Value join_tokens(Value first, Value second) const {
    return emit(op::JoinTokens{}, {first, second});
  }
  /// The tokens from `first` on, with the height and the width of `like`.
  Value tokens(Value x, int64_t first, const Shape& like) const;
  /// Splits the channels into equal parts.
  std::vector<Value> chunk(Value x, int parts) const;
  Value reshape(Value x, Shape shape) const { return emit(op::Reshape{}, {x}, shape); }

 private:
  Graph* graph_;
  std::string path_;
};

}  // namespace overpaint

#include "graph/builder.h"

#include "base/errors.h"

namespace overpaint {

Builder Builder::operator/(const std::string& child) const {
  Builder builder(*graph_);
  builder.path_ = path_.empty() ? child : path_ + "." + child;
  return builder;
}

Value Builder::input(op::Input input, Shape shape) const {
  return emit(std::move(input), {}, shape);
}

void Builder::output(const std::string& name, Value value) const {
  graph_->outputs[name] = value.id;
}

Value Builder::conv(Value x, int64_t channels, Window window) const {
  const auto side = [&](int64_t input) {
    const int64_t padded = input + window.padding_before + window.padding_after;
    if (padded < window.kernel) throw InputError("The picture is too small for ", path_, ".");
    return (padded - window.kernel) / window.stride + 1;
  };
  return emit(
      op::Conv{weight("weight", {channels, x.channels(), window.kernel, window.kernel}),
               weight("bias", {channels}), window.kernel, window.stride, window.padding_before},
      {x.id}, {x.shape.batch, side(x.shape.height), side(x.shape.width), channels});
}

Value Builder::linear(Value x, int64_t channels, Bias bias) const {
  op::Conv layer{weight("weight", {channels, x.channels()}), std::nullopt};
  if (bias == Bias::With) layer.bias = weight("bias", {channels});
  return emit(std::move(layer), {x.id}, x.shape.with_channels(channels));
}

Value Builder::group_norm(Value x, int groups, double epsilon) const {
  require_divisible(x.channels(), groups, "groups");
  return emit(op::GroupNorm{weight("weight", {x.channels()}), weight("bias", {x.channels()}),
                            groups, epsilon},
              {x.id}, x.shape);
}

Value Builder::layer_norm(Value x, double epsilon) const {
  return emit(
      op::LayerNorm{weight("weight", {x.channels()}), weight("bias", {x.channels()}), epsilon},
      {x.id}, x.shape);
}

Value Builder::embed(Value ids, Value own_vectors, int64_t vocabulary) const {
  const int64_t positions = ids.shape.width;
  const int64_t channels = own_vectors.channels();
  return emit(op::Embed{weight("token_embedding.weight", {vocabulary, channels}),
                        weight("position_embedding.weight", {positions, channels})},
              {ids.id, own_vectors.id}, own_vectors.shape);
}

Value Builder::attention(Value queries, Value keys, Value values, op::Attention attention) const {
  require_divisible(queries.channels(), attention.heads, "heads");
  return emit(attention, {queries.id, keys.id, values.id}, queries.shape);
}

Value Builder::activate(Value x, Activation activation) const {
  const int64_t channels = activation == Activation::Geglu ? x.channels() / 2 : x.channels();
  return emit(op::Activate{activation}, {x.id}, x.shape.with_channels(channels));
}

Value Builder::add(Value x, Value addend) const {
  if (addend.shape != x.shape && addend.shape != Shape{x.shape.batch, 1, 1, x.channels()}) {
    throw InputError("The model's configuration adds values of different shapes in ", path_, ".");
  }
  return emit(op::Add{}, {x.id, addend.id}, x.shape);
}

Value Builder::concat(Value first, Value second) const {
  if (first.shape.with_channels(0) != second.shape.with_channels(0)) {
    throw InputError("The model's configuration joins values of different sizes in ", path_, ".");
  }
  return emit(op::Concat{}, {first.id, second.id},
              first.shape.with_channels(first.channels() + second.channels()));
}

Value Builder::upsample(Value x, int64_t height, int64_t width) const {
  return emit(op::Upsample{}, {x.id}, {x.shape.batch, height, width, x.channels()});
}

Value Builder::sinusoid(Value x, op::Sinusoid sinusoid) const {
  require_divisible(sinusoid.width, 2, "halves");
  return emit(sinusoid, {x.id}, x.shape.with_channels(x.channels() * sinusoid.width));
}

Value Builder::pick(Value tokens, Value positions) const {
  return emit(op::Pick{}, {tokens.id, positions.id}, {tokens.shape.batch, 1, 1, tokens.channels()});
}

Value Builder::emit(Op op, std::vector<NodeId> inputs, Shape shape) const {
  graph_->nodes.push_back({std::move(op), std::move(inputs), shape, path_});
  return {graph_->nodes.size() - 1, shape};
}

Weight Builder::weight(const std::string& name, std::vector<int64_t> shape) const {
  return {(*this / name).path_, std::move(shape)};
}

void Builder::require_divisible(int64_t channels, int parts, const char* what) const {
  if (parts < 1 || channels % parts != 0) {
    throw InputError("The model's configuration splits ", channels, " channels into ", parts, " ",
                     what, " in ", path_, ", which cannot be done.");
  }
}

}  // namespace overpaint

#include "graph/builder.h"

namespace overpaint {

Builder Builder::operator/(const std::string& child) const {
  Builder builder(*graph_);
  builder.path_ = path_.empty() ? child : path_ + "." + child;
  return builder;
}

void Builder::output(const std::string& name, Value value) const {
  graph_->outputs[name] = value.id;
}

Value Builder::conv(Value x, int64_t channels, Window window) const {
  return emit(
      op::Conv{weight("weight", {channels, x.channels(), window.kernel, window.kernel}),
               weight("bias", {channels}), window.kernel, window.stride, window.padding_before},
      {x});
}

Value Builder::linear(Value x, int64_t channels, Bias bias) const {
  op::Conv layer{weight("weight", {channels, x.channels()}), std::nullopt};
  if (bias == Bias::With) layer.bias = weight("bias", {channels});
  return emit(std::move(layer), {x});
}

Value Builder::swiglu(Value x, int64_t channels, const std::string& gate,
                      const std::string& up) const {
  const Weight both = Weight::stack({weight(gate + ".weight", {channels, x.channels()}),
                                     weight(up + ".weight", {channels, x.channels()})});
  return activate(emit(op::Conv{both, std::nullopt}, {x}), Activation::Swiglu);
}

Value Builder::group_norm(Value x, int groups, double epsilon) const {
  return emit(op::GroupNorm{weight("weight", {x.channels()}), weight("bias", {x.channels()}),
                            groups, epsilon},
              {x});
}

Value Builder::layer_norm(Value x, double epsilon) const {
  return emit(
      op::LayerNorm{weight("weight", {x.channels()}), weight("bias", {x.channels()}), epsilon},
      {x});
}

Value Builder::rms_norm(Value x, double epsilon) const {
  return emit(op::RmsNorm{weight("weight", {x.channels()}), epsilon}, {x});
}

Value Builder::prelu(Value x) const {
  const Value slopes =
      emit(op::Parameter{weight("weight", {x.channels(), 1})}, {}, {.channels = x.channels()});
  return emit(op::Activate{Activation::Prelu}, {x, slopes});
}

Value Builder::tokens(Value x, int64_t first, const Shape& like) const {
  return emit(op::Slice{.first_token = static_cast<int>(first)}, {x},
              like.with_channels(x.channels()));
}

std::vector<Value> Builder::chunk(Value x, int parts) const {
  const Shape shape = x.shape.with_channels(x.channels() / parts);
  std::vector<Value> chunks(parts);
  for (int part = 0; part < parts; ++part)
    chunks[part] =
        emit(op::Slice{.first_channel = part * static_cast<int>(shape.channels)}, {x}, shape);
  return chunks;
}

Value Builder::embed(Value ids, Value own_vectors, int64_t vocabulary) const {
  const int64_t channels = own_vectors.channels();
  return emit(op::Embed{weight("token_embedding.weight", {vocabulary, channels}),
                        weight("position_embedding.weight", {ids.shape.width, channels})},
              {ids, own_vectors});
}

Value Builder::emit(Op op, std::initializer_list<Value> inputs, Shape declared) const {
  Node node{std::move(op), {}, declared, path_};
  for (const Value& input : inputs) node.inputs.push_back(input.id);
  node.shape = graph_->result_shape(node);
  graph_->nodes.push_back(std::move(node));
  return {graph_->nodes.size() - 1, graph_->nodes.back().shape};
}

Weight Builder::weight(const std::string& name, std::vector<int64_t> shape) const {
  return {(*this / name).path_, std::move(shape)};
}

}  // namespace overpaint

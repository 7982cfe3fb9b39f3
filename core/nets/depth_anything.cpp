#include "nets/depth_anything.h"

#include <algorithm>

#include "graph/builder.h"

namespace overpaint {
namespace {

constexpr double kDinoEpsilon = 1e-6;

Value dino_layer(const Builder& layer, Value x, const DepthAnythingConfig& config) {
  const auto add_scaled = [&](const char* name, Value branch) {
    const Value scale =
        layer.emit(op::Parameter{(layer / name).weight("lambda1", {1, config.width})}, {},
                   {.channels = config.width});
    return layer.add_gated(x, branch, scale);
  };
  const Builder attention = layer / "attention.attention";
  Value h = (layer / "norm1").layer_norm(x, kDinoEpsilon);
  const Value queries = (attention / "query").linear(h, config.width);
  const Value keys = (attention / "key").linear(h, config.width);
  h = attention.attention(queries, keys, (attention / "value").linear(h, config.width),
                          {.heads = config.heads});
  x = add_scaled("layer_scale1", (layer / "attention.output.dense").linear(h, config.width));
  h = (layer / "mlp.fc1")
          .linear((layer / "norm2").layer_norm(x, kDinoEpsilon), config.hidden_width);
  return add_scaled("layer_scale2",
                    (layer / "mlp.fc2").linear(layer.activate(h, Activation::Gelu), config.width));
}

/// Brings a tap to 4, 2, 1 or half times the patches' grid, and to the fusion's width.
Value reassemble(const Builder& neck, size_t index, Value x, const DepthAnythingConfig& config) {
  const Builder layer = neck / "reassemble_stage.layers" / index;
  const int64_t width = config.neck_widths.at(index);
  x = (layer / "projection").conv(x, width, kPointwise);
  if (index < 2) x = (layer / "resize").linear(x, (index == 0 ? 16 : 4) * width);
  while (x.channels() > width) x = layer.emit(op::Unpatchify{.channels_last = true}, {x});
  if (index == 3) x = (layer / "resize").conv(x, width, {.stride = 2});
  const Builder conv = neck / "convs" / index;
  return conv.emit(
      op::Conv{conv.weight("weight", {config.fusion_width, width, 3, 3}), std::nullopt, 3, 1, 1},
      {x});
}

Value residual_unit(const Builder& unit, Value x) {
  const Value h = (unit / "convolution1").conv(unit.activate(x, Activation::Relu), x.channels());
  return unit.add((unit / "convolution2").conv(unit.activate(h, Activation::Relu), x.channels()),
                  x);
}

}  // namespace

Graph depth_anything_graph(const DepthAnythingConfig& config, int64_t rows, int64_t columns) {
  constexpr int64_t kSide = DepthAnythingConfig::kPatchSide;
  Graph graph;
  const Builder net(graph);
  const Builder backbone = net / "backbone";
  Value x = net.input({"patches"}, {1, 1, 1 + rows * columns, 3 * kSide * kSide});
  x = (backbone / "embeddings.patch_embeddings.projection").linear(x, config.width, Bias::Without);
  x = net.add(x, net.input({"positions"}, x.shape));
  std::vector<Value> features;
  for (int layer = 0; const int tap : config.taps) {
    for (; layer < tap; ++layer) x = dino_layer(backbone / "encoder.layer" / layer, x, config);
    const Value grid =
        net.tokens((backbone / "layernorm").layer_norm(x, kDinoEpsilon), 1, {1, rows, columns});
    features.push_back(reassemble(net / "neck", features.size(), grid, config));
  }

  std::ranges::reverse(features);
  x = features.front();
  for (size_t index = 0; index < features.size(); ++index) {
    const Builder layer = net / "neck.fusion_stage.layers" / index;
    if (index > 0) x = layer.add(x, residual_unit(layer / "residual_layer1", features[index]));
    // The projection commutes with the interpolation, and costs a quarter before it.
    x = (layer / "projection")
            .conv(residual_unit(layer / "residual_layer2", x), x.channels(), kPointwise);
    x = layer.emit(op::Interpolate{}, {x},
                   index + 1 < features.size() ? features[index + 1].shape
                                               : Shape{1, 2 * x.shape.height, 2 * x.shape.width});
  }

  const Builder head = net / "head";
  x = (head / "conv1").conv(x, config.fusion_width / 2);
  x = head.emit(op::Interpolate{}, {x}, {1, rows * kSide, columns * kSide});
  x = head.activate((head / "conv2").conv(x, config.head_width), Activation::Relu);
  net.output("depth", head.activate((head / "conv3").conv(x, 1, kPointwise), Activation::Relu));
  return graph;
}

}  // namespace overpaint

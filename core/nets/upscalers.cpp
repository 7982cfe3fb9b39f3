#include "nets/upscalers.h"

#include "base/strings.h"

namespace overpaint {
namespace {

Value leaky_conv(const Builder& layer, Value x, int64_t channels) {
  return layer.activate(layer.conv(x, channels), Activation::LeakyRelu);
}

Value constant_vector(const Builder& net, const std::string& name, int64_t channels) {
  return net.emit(op::Parameter{net.weight(name, {channels, 1})}, {}, {.channels = channels});
}

/// The residual's scale is in the last convolution's weights.
Value dense_block(const Builder& block, Value x, int64_t growth) {
  Value features = x;
  for (int index = 1; index <= 4; ++index)
    features = block.concat(features, leaky_conv(block / str("conv", index), features, growth));
  return block.add((block / "conv5").conv(features, x.channels()), x);
}

Value rrdb_net(const Builder& net, const UpscalerConfig& config, Value pixels) {
  const Value residual_scale = constant_vector(net, "residual_scale", config.width);
  const Value first = (net / "conv_first").conv(pixels, config.width);
  Value x = first;
  for (int index = 0; index < config.depth; ++index) {
    const Builder block = net / "body" / index;
    Value residual = x;
    for (const char* name : {"rdb1", "rdb2", "rdb3"})
      residual = dense_block(block / name, residual, config.growth);
    x = block.add_gated(x, residual, residual_scale);
  }
  x = net.add((net / "conv_body").conv(x, config.width), first);
  for (int level = 1; 1 << level <= config.scale * config.unshuffle; ++level) {
    x = leaky_conv(net / str("conv_up", level),
                   net.upsample(x, 2 * x.shape.height, 2 * x.shape.width), config.width);
  }
  return (net / "conv_last").conv(leaky_conv(net / "conv_hr", x, config.width), 3);
}

Value compact_net(const Builder& net, const UpscalerConfig& config, Value x) {
  const Builder body = net / "body";
  size_t layer = 0;
  for (int index = 0; index < config.depth; ++index, layer += 2)
    x = (body / (layer + 1)).prelu((body / layer).conv(x, config.width));
  return (body / layer).conv(x, int64_t{3} * config.scale * config.scale);
}

Value span_net(const Builder& net, const UpscalerConfig& config, Value pixels) {
  constexpr int kBlocks = 6;
  const auto conv = [&](const Builder& layer, Value x) {
    return (layer / "eval_conv").conv(x, config.width);
  };
  const Value half = constant_vector(net, "half", config.width);
  const Value first = conv(net / "conv_1", pixels);
  std::vector<Value> results{first};
  Value inner = first;
  for (int number = 1; number <= kBlocks; ++number) {
    const Builder block = net / str("block_", number);
    const Value x = results.back();
    inner = block.silu(conv(block / "c1_r", x));
    const Value y = conv(block / "c3_r", block.silu(conv(block / "c2_r", inner)));
    // This equals sigmoid(y) - 0.5, which would cancel in 16 bits.
    const Value attention = block.emit(
        op::Gate{}, {block.activate(block.emit(op::Gate{}, {y, half}), Activation::Tanh), half});
    results.push_back(block.emit(op::Gate{}, {block.add(y, x), attention}));
  }
  // The fourth feature is taken after its SiLU, which works in place in the original.
  const Value features = net.concat(net.concat(first, conv(net / "conv_2", results.back())),
                                    net.concat(results[1], inner));
  return (net / "upsampler.0")
      .conv((net / "conv_cat").conv(features, config.width, kPointwise),
            int64_t{3} * config.scale * config.scale);
}

}  // namespace

Graph upscaler_graph(const UpscalerConfig& config, int64_t height, int64_t width) {
  using enum UpscalerConfig::Kind;
  Graph graph;
  const Builder net(graph);
  const Value pixels =
      net.input({"pixels"}, {1, height, width, int64_t{3} * config.unshuffle * config.unshuffle});
  const auto layers = config.kind == Rrdb      ? rrdb_net
                      : config.kind == Compact ? compact_net
                                               : span_net;
  net.output("pixels", layers(net, config, pixels));
  return graph;
}

}  // namespace overpaint

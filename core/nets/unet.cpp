#include "nets/unet.h"

namespace overpaint {
namespace {

Value time_embedding(const Builder& net, const UNetConfig& config, const UNetShape& shape) {
  const Shape scalar{.batch = shape.batch};
  Value time =
      net.sinusoid(net.input({.name = "timestep", .exact = true}, scalar), config.timestep);
  if (config.guidance_width > 0) {
    const Value guidance = net.sinusoid(
        net.input({.name = "guidance", .exact = true, .constant = true}, scalar),
        {.width = config.guidance_width, .cosines_first = false, .frequency_shift = 1});
    time = net.add(
        time, (net / "time_embedding.cond_proj").linear(guidance, time.channels(), Bias::Without));
  }
  time = embedding_mlp(net / "time_embedding", time, config.time_width);
  if (config.noise_levels > 0) {
    time = net.add(time, net.input({.name = "noise_level", .constant = true}, time.shape));
  }
  if (config.size_width > 0) {
    op::Sinusoid size_sinusoid = config.timestep;
    size_sinusoid.width = config.size_width;
    const Value sizes = net.sinusoid(net.input({.name = "sizes", .exact = true, .constant = true},
                                               scalar.with_channels(shape.size_numbers)),
                                     size_sinusoid);
    const Value pooled = net.input({.name = "pooled", .constant = true},
                                   scalar.with_channels(config.added_width - sizes.channels()));
    time = net.add(
        time, embedding_mlp(net / "add_embedding", net.concat(pooled, sizes), config.time_width));
  }
  return net.silu(time);
}

Value transformer_layer(const Builder& layer, Value x, Value context,
                        const UNetConfig::Block& layout) {
  const int heads = layout.heads;
  constexpr double kEpsilon = 1e-5;
  Value h = (layer / "norm1").layer_norm(x, kEpsilon);
  x = layer.add(
      attend(layer / "attn1", h, layout.only_cross_attention ? context : h, heads, Bias::Without),
      x);
  h = (layer / "norm2").layer_norm(x, kEpsilon);
  x = layer.add(attend(layer / "attn2", h, context, heads, Bias::Without), x);
  h = (layer / "norm3").layer_norm(x, kEpsilon);
  h = layer.activate((layer / "ff.net.0.proj").linear(h, 8 * x.channels()), Activation::Geglu);
  return layer.add((layer / "ff.net.2").linear(h, x.channels()), x);
}

struct UNetLayers {
  const UNetConfig& config;
  Value time;
  Value context;

  /// A block's resnet number `index`, and the transformer after it.
  Value operator()(const Builder& block, const UNetConfig::Block& layout, size_t index,
                   Value x) const {
    x = resnet(block / "resnets" / index, x, layout.channels, config.norm, time);
    const size_t depth = layout.depths[index];
    if (depth == 0) return x;
    const Builder transformer = block / "attentions" / index;
    Value h = (transformer / "norm").group_norm(x, config.norm.groups, 1e-6);
    h = project(transformer / "proj_in", h);
    for (size_t layer = 0; layer < depth; ++layer) {
      h = transformer_layer(transformer / "transformer_blocks" / layer, h, context, layout);
    }
    return transformer.add(project(transformer / "proj_out", h), x);
  }

  Value project(const Builder& layer, Value x) const {
    return config.linear_projection ? layer.linear(x, x.channels())
                                    : layer.conv(x, x.channels(), kPointwise);
  }
};

}  // namespace

Weight noise_level_table(const UNetConfig& config) {
  return {"class_embedding.weight", {config.noise_levels, config.time_width}};
}

Graph unet_graph(const UNetConfig& config, const UNetShape& shape) {
  Graph graph;
  const Builder net(graph);
  const UNetLayers layer{config, time_embedding(net, config, shape),
                         net.input({.name = "context", .constant = true},
                                   {shape.batch, 1, shape.tokens, config.context_width})};
  Value x = net.input({"latents"}, {shape.batch, shape.height, shape.width, config.in_channels});
  x = (net / "conv_in").conv(x, config.down.front().channels);

  std::vector<Value> skips{x};
  for (size_t level = 0; level < config.down.size(); ++level) {
    const Builder block = net / "down_blocks" / level;
    for (size_t index = 0; index < config.down[level].depths.size(); ++index) {
      x = skips.emplace_back(layer(block, config.down[level], index, x));
    }
    if (level + 1 < config.down.size()) {
      x = skips.emplace_back((block / "downsamplers.0.conv").conv(x, x.channels(), {.stride = 2}));
    }
  }

  for (size_t index = 0; config.middle && index < config.middle->depths.size(); ++index) {
    x = layer(net / "mid_block", *config.middle, index, x);
  }

  for (size_t level = 0; level < config.up.size(); ++level) {
    const Builder block = net / "up_blocks" / level;
    for (size_t index = 0; index < config.up[level].depths.size(); ++index) {
      x = layer(block, config.up[level], index, block.concat(x, skips.back()));
      skips.pop_back();
    }
    // Aiming at the skip's size, rather than doubling, lets odd sizes through.
    if (!skips.empty())
      x = upsampler(block, x, skips.back().shape.height, skips.back().shape.width);
  }

  x = net.silu((net / "conv_norm_out").group_norm(x, config.norm.groups, config.norm.epsilon));
  net.output("prediction", (net / "conv_out").conv(x, config.out_channels));
  return graph;
}

}  // namespace overpaint

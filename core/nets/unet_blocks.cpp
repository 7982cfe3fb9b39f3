#include "nets/unet_blocks.h"

#include "base/strings.h"

namespace overpaint {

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
  return time;
}

UNetLayers::UNetLayers(const Builder& net, const UNetConfig& config, const UNetShape& shape,
                       Value time)
    : net_(net),
      config_(config),
      shape_(shape),
      time_(net.silu(time)),
      context_(constant("context", {shape.batch, 1, shape.tokens, config.context_width})) {}

Value UNetLayers::layer(const Builder& block, const UNetConfig::Block& layout, size_t index,
                        Value x) {
  x = resnet(block / "resnets" / index, x, layout.channels, config_.norm, time_);
  const size_t depth = layout.depths[index];
  if (depth == 0) return x;

  const Builder transformer = block / "attentions" / index;
  Value h = (transformer / "norm").group_norm(x, config_.norm.groups, 1e-6);
  h = project(transformer / "proj_in", h);
  for (size_t number = 0; number < depth; ++number)
    h = transformer_layer(transformer / "transformer_blocks" / number, h, layout);
  return transformer.add(project(transformer / "proj_out", h), x);
}

std::vector<Value> UNetLayers::encode(Value x) {
  std::vector<Value> results{x};
  for (size_t level = 0; level < config_.down.size(); ++level) {
    const Builder block = net_ / "down_blocks" / level;
    for (size_t index = 0; index < config_.down[level].depths.size(); ++index)
      x = results.emplace_back(layer(block, config_.down[level], index, x));
    if (level + 1 < config_.down.size())
      x = results.emplace_back(
          (block / "downsamplers.0.conv").conv(x, x.channels(), {.stride = 2}));
  }
  for (size_t index = 0; config_.middle && index < config_.middle->depths.size(); ++index)
    x = layer(net_ / "mid_block", *config_.middle, index, x);
  results.push_back(x);
  return results;
}

Value UNetLayers::project(const Builder& layer, Value x) const {
  return config_.linear_projection ? layer.linear(x, x.channels())
                                   : layer.conv(x, x.channels(), kPointwise);
}

Value UNetLayers::transformer_layer(const Builder& layer, Value x,
                                    const UNetConfig::Block& layout) {
  constexpr double kEpsilon = 1e-5;
  Value h = (layer / "norm1").layer_norm(x, kEpsilon);
  x = layer.add(attend(layer / "attn1", h, layout.only_cross_attention ? context_ : h, layout.heads,
                       Bias::Without),
                x);
  h = (layer / "norm2").layer_norm(x, kEpsilon);
  x = layer.add(cross_attention(layer, h, layout.heads), x);
  h = (layer / "norm3").layer_norm(x, kEpsilon);
  h = layer.activate((layer / "ff.net.0.proj").linear(h, 8 * x.channels()), Activation::Geglu);
  return layer.add((layer / "ff.net.2").linear(h, x.channels()), x);
}

/// The same queries attend to each prompt by itself, and the results are blended by their masks.
Value UNetLayers::cross_attention(const Builder& layer, Value x, int heads) {
  const Builder block = layer / "attn2";
  const Value queries = (block / "to_q").linear(x, x.channels(), Bias::Without);
  const auto attend_to = [&](Value context) {
    const Value keys = (block / "to_k").linear(context, x.channels(), Bias::Without);
    const Value values = (block / "to_v").linear(context, x.channels(), Bias::Without);
    return block.attention(queries, keys, values, {.heads = heads});
  };
  const auto mask = [&](const std::string& prefix) {
    return constant(str(prefix, x.shape.height, "x", x.shape.width, "x", x.channels()), x.shape);
  };

  Value mixed = attend_to(context_);
  const ExtraInputs& extras = shape_.extras;
  if (!extras.region_tokens.empty())
    mixed = block.emit(op::Gate{}, {mixed, mask(region_mask_prefix(0))});
  for (size_t index = 0; const int tokens : extras.region_tokens) {
    const Value own = attend_to(
        constant(str("region.", index), {shape_.batch, 1, tokens, config_.context_width}));
    mixed = block.add_gated(mixed, own, mask(region_mask_prefix(++index)));
  }
  for (size_t index = 0; const int tokens : extras.picture_tokens) {
    const std::string name = str("picture.", index, ".", layer.path());
    const Shape shape{shape_.batch, 1, tokens, x.channels()};
    const Value keys = constant(name + ".keys", shape);
    const Value own =
        block.attention(queries, keys, constant(name + ".values", shape), {.heads = heads});
    mixed = block.add_gated(mixed, own, mask(picture_mask_prefix(index++)));
  }
  return (block / "to_out.0").linear(mixed, x.channels());
}

Value UNetLayers::constant(const std::string& name, const Shape& shape) {
  if (!constants_.contains(name))
    constants_[name] = net_.input({.name = name, .constant = true}, shape);
  return constants_.at(name);
}

}  // namespace overpaint

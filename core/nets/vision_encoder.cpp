#include "nets/vision_encoder.h"

#include <cmath>

#include "graph/builder.h"
#include "nets/blocks.h"

namespace overpaint {
namespace {

constexpr double kVisionEpsilon = 1e-6;

Value vision_block(const Builder& block, Value x, const VisionConfig& config, Value rotations) {
  const Builder attention = block / "attn";
  Value h = (block / "norm1").layer_norm(x, kVisionEpsilon);
  const std::vector<Value> parts =
      attention.chunk((attention / "qkv").linear(h, int64_t{3} * config.width), 3);
  const op::QkNorm rotate{
      .scale = {}, .head_width = config.width / config.heads, .rotates_halves = true};
  const Value queries = attention.emit(rotate, {parts[0], rotations});
  const Value keys = attention.emit(rotate, {parts[1], rotations});
  h = attention.attention(queries, keys, parts[2], {config.heads});
  x = block.add((attention / "proj").linear(h, config.width), x);

  h = (block / "mlp.linear_fc1")
          .linear((block / "norm2").layer_norm(x, kVisionEpsilon), config.hidden_width);
  return block.add(
      (block / "mlp.linear_fc2").linear(block.activate(h, Activation::TanhGelu), config.width), x);
}

/// Turns each four patches into one of the language model's tokens.
Value merger(const Builder& block, Value x, const VisionConfig& config, bool norm_follows_merge) {
  if (!norm_follows_merge) x = (block / "norm").layer_norm(x, kVisionEpsilon);
  x = block.reshape(x, {1, 1, x.shape.width / 4, 4 * x.channels()});
  if (norm_follows_merge) x = (block / "norm").layer_norm(x, kVisionEpsilon);
  x = block.activate((block / "linear_fc1").linear(x, x.channels()), Activation::Gelu);
  return (block / "linear_fc2").linear(x, config.out_width);
}

}  // namespace

VisionConfig VisionConfig::read(const Config& config) {
  config["hidden_act"].expect("gelu_pytorch_tanh");
  config["in_channels"].expect("3");
  config["patch_size"].expect(str(kPatchSide));
  config["spatial_merge_size"].expect("2");
  config["temporal_patch_size"].expect("2");
  if (const Config theta = config["rope_parameters"]["rope_theta"]; theta.number(10000) != 10000)
    theta.reject("must be 10000");

  VisionConfig vision;
  vision.width = config["hidden_size"].integer(vision.width, 1, kMaxChannels);
  vision.hidden_width = config["intermediate_size"].integer(vision.hidden_width);
  vision.layers = config["depth"].integer(vision.layers, 1, kMaxLayers);
  vision.heads = config["num_heads"].integer(vision.heads, 1, kMaxChannels);
  if (vision.width % (4 * vision.heads) != 0)
    config["num_heads"].reject("each head's width must be a multiple of 4");
  vision.out_width = config["out_hidden_size"].integer({}, 1, kMaxChannels);
  vision.table_side = static_cast<int>(std::sqrt(config["num_position_embeddings"].integer(2304)));
  for (const Config& layer : config["deepstack_visual_indexes"].items())
    vision.deepstack_layers.push_back(layer.integer({}, 0, vision.layers - 1));
  return vision;
}

Graph vision_encoder_graph(const VisionConfig& config, int64_t patches) {
  Graph graph;
  const Builder net(graph);
  const Shape shape{1, 1, patches, config.width};
  const Value rotations = net.input({.name = "rotations", .exact = true},
                                    shape.with_channels(2 * config.width / config.heads));
  const Value x =
      (net / "patch_embed.proj")
          .linear(net.input({"patches"}, shape.with_channels(VisionConfig::kPatchValues)),
                  config.width);

  std::vector states{net.add(x, net.input({"position_embeddings"}, shape))};
  for (int layer = 0; layer < config.layers; ++layer)
    states.push_back(vision_block(net / "blocks" / layer, states.back(), config, rotations));
  for (size_t index = 0; index < config.deepstack_layers.size(); ++index) {
    net.output(str("deepstack_", index),
               merger(net / "deepstack_merger_list" / index,
                      states[config.deepstack_layers[index] + 1], config, true));
  }
  net.output("embeddings", merger(net / "merger", states.back(), config, false));
  return graph;
}

}  // namespace overpaint

#include "nets/clip.h"

#include "base/errors.h"
#include "graph/rewrites.h"

namespace overpaint {
namespace {

/// With `position`, returns only the token at that position, and skips the work on the others.
Value encoder_layer(const Builder& layer, Value x, const ClipConfig& config, bool causal,
                    std::optional<Value> position = {}) {
  const Builder attention = layer / "self_attn";
  Value h = (layer / "layer_norm1").layer_norm(x, config.epsilon);
  const Value queries = (attention / "q_proj").linear(h, config.width);
  const Value keys = (attention / "k_proj").linear(h, config.width);
  const Value values = (attention / "v_proj").linear(h, config.width);
  h = attention.attention(queries, keys, values, {.heads = config.heads, .causal = causal});
  if (position) std::tie(h, x) = std::pair{layer.pick(h, *position), layer.pick(x, *position)};
  x = layer.add((attention / "out_proj").linear(h, config.width), x);

  h = (layer / "layer_norm2").layer_norm(x, config.epsilon);
  h = layer.activate((layer / "mlp.fc1").linear(h, config.hidden_width), config.activation);
  return layer.add((layer / "mlp.fc2").linear(h, config.width), x);
}

}  // namespace

ClipConfig ClipConfig::read(const Config& config) {
  config["model_type"].expect("clip_text_model");
  const bool quick = config["hidden_act"].text("quick_gelu") == "quick_gelu";
  if (!quick) config["hidden_act"].expect("gelu");
  return {.vocabulary = config["vocab_size"].integer(49408),
          .positions = config["max_position_embeddings"].integer(77, 3, 4096),
          .width = config["hidden_size"].integer(512, 1, kMaxChannels),
          .hidden_width = config["intermediate_size"].integer(2048),
          .layers = config["num_hidden_layers"].integer(12, 1, kMaxLayers),
          .heads = config["num_attention_heads"].integer(8),
          .activation = quick ? Activation::QuickGelu : Activation::Gelu,
          .epsilon = config["layer_norm_eps"].number(1e-5),
          .projection_width = config["projection_dim"].integer(512, 1, kMaxChannels)};
}

Graph clip_graph(const ClipConfig& config, const ClipReadout& readout, int64_t batch) {
  if (readout.layer_from_end > config.layers + 1) {
    throw InputError("Clip skip ", readout.layer_from_end, " is too large for a text encoder of ",
                     config.layers, " layers.");
  }
  Graph graph;
  const Builder net(graph);
  const Builder final_norm = net / "final_layer_norm";
  const Value ids =
      net.input({.name = "ids", .exact = true}, {.batch = batch, .width = config.positions});
  const Value vectors = net.input({"vectors"}, ids.shape.with_channels(config.width));
  std::vector states{(net / "embeddings").embed(ids, vectors, config.vocabulary)};
  for (int layer = 0; layer < config.layers; ++layer) {
    states.push_back(encoder_layer(net / "encoder.layers" / layer, states.back(), config, true));
  }

  const Value chosen = states[states.size() - readout.layer_from_end];
  net.output("states", readout.final_norm ? final_norm.layer_norm(chosen, config.epsilon) : chosen);
  if (readout.pooled) {
    const Value position = net.input({.name = "end", .exact = true}, {.batch = batch});
    const Value end = encoder_layer(net / "encoder.layers" / (config.layers - 1),
                                    states[config.layers - 1], config, true, position);
    net.output("pooled", (net / "text_projection")
                             .linear(final_norm.layer_norm(end, config.epsilon),
                                     config.projection_width, Bias::Without));
  }
  return prune(graph);
}

Graph clip_vision_graph(const ClipConfig& config, int64_t patch_values) {
  Graph graph;
  const Builder net(graph);
  const Value patches = net.input({"patches"}, {1, 1, config.positions, patch_values});
  Value x = (net / "embeddings.patch_embedding").linear(patches, config.width, Bias::Without);
  x = (net / "pre_layrnorm")
          .layer_norm(net.add(x, net.input({"positions"}, x.shape)), config.epsilon);
  for (int layer = 0; layer < config.layers; ++layer) {
    if (layer + 1 == config.layers) net.output("states", x);
    x = encoder_layer(net / "encoder.layers" / layer, x, config, false);
  }
  x = (net / "post_layernorm").layer_norm(net.tokens(x, 0, {}), config.epsilon);
  net.output("embedding",
             (net / "visual_projection").linear(x, config.projection_width, Bias::Without));
  return graph;
}

}  // namespace overpaint

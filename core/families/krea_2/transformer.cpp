#include "families/krea_2/transformer.h"

#include "base/strings.h"
#include "graph/rewrites.h"
#include "models/language_encoder.h"
#include "models/rotary.h"
#include "nets/blocks.h"

namespace overpaint::krea_2 {
namespace {

op::RmsNorm norm_of(const Builder& layer, Value x, const Heads& heads) {
  return {layer.weight("weight", {x.channels()}), heads.epsilon, true};
}

Value table(const Builder& block, int64_t rows, const Shape& vector) {
  return block.emit(
      op::Parameter{block.weight("scale_shift_table", {rows, vector.channels / rows})}, {}, vector);
}

struct Block {
  Heads heads;
  int64_t hidden_width;
  Rotations rotations = {};
  std::optional<Value> visible_keys = {};

  Value attention(const Builder& layer, Value x) const {
    const Value attended = attend(layer, project(layer, x, heads, rotations), heads, visible_keys);
    const Value gate = layer.activate((layer / "to_gate").linear(x, x.channels(), Bias::Without),
                                      Activation::Sigmoid);
    return (layer / "to_out.0")
        .linear(layer.emit(op::Gate{}, {attended, gate}), x.channels(), Bias::Without);
  }

  Value mlp(const Builder& layer, Value x) const {
    return (layer / "down")
        .linear(layer.swiglu(x, hidden_width, "gate", "up"), x.channels(), Bias::Without);
  }

  Value plain(const Builder& block, Value x) const {
    x = block.add(attention(block / "attn", block.emit(norm_of(block / "norm1", x, heads), {x})),
                  x);
    return block.add(mlp(block / "ff", block.emit(norm_of(block / "norm2", x, heads), {x})), x);
  }

  /// The block adds its own table to `time`, for a scale, a shift and a gate for each branch.
  Value modulated(const Builder& block, Value x, Value time) const {
    const std::vector<Value> parts = block.chunk(block.add(time, table(block, 6, time.shape)), 6);
    Value h = block.emit(norm_of(block / "norm1", x, heads), {x, parts[0], parts[1]});
    x = block.add_gated(x, attention(block / "attn", h), parts[2]);
    h = block.emit(norm_of(block / "norm2", x, heads), {x, parts[3], parts[4]});
    return block.add_gated(x, mlp(block / "ff", h), parts[5]);
  }
};

Value two_layers(const Builder& block, Value x, int64_t width) {
  return (block / "linear_2")
      .linear(block.activate((block / "linear_1").linear(x, width), Activation::TanhGelu), width);
}

Heads read_text_heads(const Config& config) {
  const int width = config["text_hidden_dim"].integer(2560, 1, kMaxChannels);
  const int count = config["text_num_attention_heads"].integer(20, 1, kMaxHeads);
  if (width % count != 0)
    config["text_num_attention_heads"].reject(str("must divide the width of ", width));
  config["text_num_key_value_heads"].expect(str(count));
  return {.count = count,
          .width = width / count,
          .epsilon = config["norm_eps"].number(1e-5),
          .zero_centred = true};
}

}  // namespace

KreaTransformer::KreaTransformer(const Config& config)
    : heads_{.count = config["num_attention_heads"].integer(48, 1, kMaxHeads),
             .width = config["attention_head_dim"].integer(128, 2, op::QkNorm::kMaxHeadWidth),
             .key_count = config["num_key_value_heads"].integer(12, 1, kMaxHeads),
             .epsilon = config["norm_eps"].number(1e-5),
             .zero_centred = true},
      text_heads_(read_text_heads(config)),
      hidden_width_(config["intermediate_size"].integer(16384)),
      text_hidden_width_(config["text_intermediate_size"].integer(6912)),
      layers_(config["num_layers"].integer(28, 1, kMaxLayers)),
      layerwise_blocks_(config["num_layerwise_text_blocks"].integer(2, 0, kMaxLayers)),
      refiner_blocks_(config["num_refiner_text_blocks"].integer(2, 0, kMaxLayers)),
      axes_(read_rotary_axes(config["axes_dims_rope"], {32, 48, 48}, heads_.width)),
      theta_(config["rope_theta"].number(1000)) {
  config["_class_name"].expect("Krea2Transformer2DModel");
  config["timestep_embed_dim"].expect("256");
  latent_channels = config["in_channels"].integer(64, 4, kMaxChannels) / 4;
  patch_side = 2;
  context_layers = config["num_text_layers"].integer(12, 1, kMaxLayers);
  context_width = context_layers * static_cast<int>(text_heads_.channels());
}

/// Each token's layers attend to each other and are summed, and then the tokens attend to each
/// other.
Value KreaTransformer::fuse_text(const Builder& net, int64_t batch, int64_t tokens) const {
  const Builder fusion = net / "text_fusion";
  const int64_t width = text_heads_.channels();
  Block block{text_heads_, text_hidden_width_};
  Value x = net.reshape(constant_input(net, "context", {batch, 1, tokens, context_width}),
                        {batch * tokens, 1, context_layers, width});
  for (int layer = 0; layer < layerwise_blocks_; ++layer)
    x = block.plain(fusion / "layerwise_blocks" / layer, x);
  x = (fusion / "projector").linear(fusion.emit(op::Transpose{}, {x}), 1, Bias::Without);
  x = fusion.reshape(x, {batch, 1, tokens, width});
  block.visible_keys = count_input(net, "text_keys", batch);
  for (int layer = 0; layer < refiner_blocks_; ++layer)
    x = block.plain(fusion / "refiner_blocks" / layer, x);
  return two_layers(net / "txt_in", net.emit(norm_of(net / "txt_in.norm", x, heads_), {x}),
                    heads_.channels());
}

Graph KreaTransformer::graph(const Shape& latents, int64_t tokens) const {
  Graph graph;
  const Builder net(graph);
  const int64_t batch = latents.batch;
  const int64_t width = heads_.channels();
  const Value text = fuse_text(net, batch, tokens);
  const Value time = two_layers(net / "time_embed", timestep_input(net, batch), width);
  const Value modulation =
      (net / "time_mod_proj").linear(net.activate(time, Activation::TanhGelu), 6 * width);

  const Value patches = net.emit(op::Patchify{}, {net.input({"latents"}, latents)});
  Value x = net.join_tokens((net / "img_in").linear(patches, width), text);
  const Block block{heads_, hidden_width_, rotations_input(net, batch, x.shape.width, heads_),
                    count_input(net, "visible_keys", batch)};
  for (int layer = 0; layer < layers_; ++layer)
    x = block.modulated(net / "transformer_blocks" / layer, x, modulation);

  const Builder last = net / "final_layer";
  const std::vector<Value> rows =
      last.chunk(table(last, 2, time.shape.with_channels(2 * width)), 2);
  x = last.tokens(x, 0, patches.shape);
  x = last.emit(norm_of(last / "norm", x, heads_),
                {x, last.add(time, rows[0]), last.add(time, rows[1])});
  net.output("prediction",
             net.emit(op::Unpatchify{}, {(last / "linear").linear(x, patches.channels())}));
  return prune(graph);
}

Conditioning KreaTransformer::conditioning(const EncodedPrompt& prompt, const Shape& grid,
                                           std::span<const Reference>) const {
  const int tokens = padded_length(prompt.tokens);
  Positions positions(axes_, theta_);
  positions.add_picture(0, grid.height, grid.width);
  positions.add({0}, tokens);
  return {{{"context", flow::pad_rows(prompt.tensors.at("states"), tokens)},
           {"rotations", rotation_table(positions.angles())},
           {"text_keys", flow::count_tensor(prompt.tokens)},
           {"visible_keys", flow::count_tensor(grid.pixels() + prompt.tokens)}},
          1,
          tokens};
}

}  // namespace overpaint::krea_2

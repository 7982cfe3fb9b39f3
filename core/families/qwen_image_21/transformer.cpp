#include "families/qwen_image_21/transformer.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include "base/strings.h"
#include "graph/rewrites.h"
#include "models/language_encoder.h"
#include "models/rotary.h"
#include "nets/blocks.h"

namespace overpaint::qwen_image_21 {
namespace {

constexpr double kTheta = 10000;

/// The prefix or the picture. Both pass through the same layers, each at its own time.
struct Sequence {
  Value x;
  Value time;
  Rotations rotations;
  Value visible_keys;
  /// The scale and the gate of the attention, and then those of the MLP.
  std::vector<Value> modulation = {};
};

Value embed_time(const Builder& net, Value sinusoid, int64_t width) {
  const Builder embedder = net / "time_text_embed.timestep_embedder";
  const Value hidden = net.silu((embedder / "linear_1").linear(sinusoid, width, Bias::Without));
  return net.silu((embedder / "linear_2").linear(hidden, width, Bias::Without));
}

std::vector<Value> modulation_at(const Builder& net, Value time) {
  std::vector<Value> parts =
      net.chunk((net / "modulation.1").linear(time, 4 * time.channels(), Bias::Without), 4);
  for (const size_t gate : {1, 3}) parts[gate] = net.activate(parts[gate], Activation::Tanh);
  return parts;
}

/// The context has zeros where the references have values, and neither layer has a bias, so the sum
/// gives each token its own embedding.
Value embed_prefix(const Builder& net, Value context, Value references, const Heads& heads) {
  const Builder text = net / "txt_in";
  Value h = text.emit(
      op::RmsNorm{text.weight("text_norm.weight", {context.channels()}), heads.epsilon, true},
      {context});
  h = text.activate((text / "in_layer").linear(h, heads.channels(), Bias::Without),
                    Activation::TanhGelu);
  h = (text / "out_layer").linear(h, heads.channels(), Bias::Without);
  return net.add(h, (net / "img_in").linear(references, heads.channels(), Bias::Without));
}

/// Advances the sequence by one block, and returns its own keys and values.
Projections run_block(const Builder& block, Sequence& sequence, const Projections* prefix,
                      const Heads& heads, int64_t hidden_width) {
  const Builder attention = block / "attn";
  const op::AdaLayerNorm norm{heads.epsilon};
  Value& x = sequence.x;
  const Projections own =
      project(attention, block.emit(norm, {x, sequence.modulation[0]}), heads, sequence.rotations);
  Projections seen = own;
  if (prefix) {
    seen.keys = attention.join_tokens(own.keys, prefix->keys);
    seen.values = attention.join_tokens(own.values, prefix->values);
  }
  Value h = attend(attention, seen, heads, sequence.visible_keys);
  x = block.add_gated(x, (attention / "to_out.0").linear(h, x.channels(), Bias::Without),
                      sequence.modulation[1]);
  h = (block / "img_mlp")
          .swiglu(block.emit(norm, {x, sequence.modulation[2]}), hidden_width, "gate_layer",
                  "proj");
  x = block.add_gated(x, (block / "img_mlp.out").linear(h, x.channels(), Bias::Without),
                      sequence.modulation[3]);
  return own;
}

/// Lays out the prefix token by token. A token of text sees itself and what came before it, and a
/// reference's tokens see each other too.
struct Prefix {
  Positions positions;
  int64_t next_position = 0;
  std::vector<at::Tensor> context = {};
  std::vector<at::Tensor> references = {};
  std::vector<int64_t> visible_keys = {};

  void add_text(const at::Tensor& states, int64_t latent_channels) {
    context.push_back(states);
    references.push_back(at::zeros({1, 1, states.size(2), latent_channels}));
    for (int64_t row = 0; row < states.size(2); ++row, ++next_position) {
      positions.add({next_position, next_position, next_position});
      visible_keys.push_back(positions.size());
    }
  }

  /// A picture's rows and columns are counted from its centre.
  void add_positions(int64_t height, int64_t width) {
    positions.add_picture(next_position, height, width, height / 2 - height, width / 2 - width);
    next_position += std::max(height, width);
  }

  void add_reference(const at::Tensor& latents, int64_t context_width) {
    references.push_back(latents.reshape({1, 1, -1, latents.size(3)}));
    context.push_back(at::zeros({1, 1, references.back().size(2), context_width}));
    add_positions(latents.size(1), latents.size(2));
    visible_keys.resize(positions.size(), positions.size());
  }
};

}  // namespace

QwenImageTransformer::QwenImageTransformer(const Config& config)
    : heads_{.count = config["num_attention_heads"].integer(32, 1, kMaxHeads),
             .width = config["attention_head_dim"].integer(128, 2, op::QkNorm::kMaxHeadWidth),
             .epsilon = config["eps"].number(1e-6)},
      hidden_width_(read_hidden_width(config["mlp_ratio"], 3, heads_.channels())),
      layers_(config["num_layers"].integer(32, 1, kMaxLayers)),
      axes_(read_rotary_axes(config["axes_dims_rope"], {16, 56, 56}, heads_.width)) {
  config["_class_name"].expect("QwenImage21Transformer2DModel");
  config["patch_size"].expect("1");
  config["causal_condition"].expect("true");
  latent_channels = config["in_channels"].integer(64, 1, kMaxChannels);
  config["out_channels"].expect(str(latent_channels));
  context_width = config["context_in_dim"].integer(4096);
}

Graph QwenImageTransformer::graph(const Shape& latents, int64_t tokens) const {
  Graph graph;
  const Builder net(graph);
  const int64_t batch = latents.batch;
  const int64_t width = heads_.channels();
  const Rotations rotations = rotations_input(net, batch, tokens + latents.pixels(), heads_);
  const Value context = constant_input(net, "context", {batch, 1, tokens, context_width});
  const Value references = constant_input(net, "references", {batch, 1, tokens, latents.channels});
  Sequence prefix{
      embed_prefix(net, context, references, heads_),
      embed_time(net, net.sinusoid(count_input(net, "prefix_timestep", batch), {256}), width),
      rotations, count_input(net, "prefix_keys", batch, tokens)};
  Sequence picture{(net / "img_in").linear(net.input({"latents"}, latents), width, Bias::Without),
                   embed_time(net, timestep_input(net, batch), width), rotations.from(tokens),
                   count_input(net, "visible_keys", batch)};
  for (Sequence* sequence : {&prefix, &picture})
    sequence->modulation = modulation_at(net, sequence->time);

  for (int layer = 0; layer < layers_; ++layer) {
    const Builder block = net / "transformer_blocks" / layer;
    const Projections kept = run_block(block, prefix, nullptr, heads_, hidden_width_);
    run_block(block, picture, &kept, heads_, hidden_width_);
  }
  const Value scale = (net / "norm_out.linear").linear(picture.time, width, Bias::Without);
  const Value x = net.emit(op::AdaLayerNorm{heads_.epsilon}, {picture.x, scale});
  net.output("prediction", (net / "proj_out").linear(x, latents.channels, Bias::Without));
  return prune(graph);
}

Conditioning QwenImageTransformer::conditioning(const EncodedPrompt& prompt, const Shape& grid,
                                                std::span<const Reference> references) const {
  const at::Tensor& states = prompt.tensors.at("states");
  Prefix prefix{{axes_, kTheta}};
  int64_t row = 0;
  for (int64_t index = 0; const Reference& reference : references) {
    const auto start = prompt.tensors.at("picture_starts")[index++].item<int64_t>();
    prefix.add_text(states.slice(2, row, start), latent_channels);
    prefix.add_reference(reference.latents, context_width);
    // The text encoder has one row for every four of a reference's latents.
    row = start + reference.latents.size(1) * reference.latents.size(2) / 4;
  }
  prefix.add_text(states.slice(2, row), latent_channels);

  const int64_t length = prefix.positions.size();
  const int tokens = padded_length(length);
  prefix.positions.add({0}, tokens - length);
  prefix.visible_keys.resize(tokens, length);
  prefix.add_positions(grid.height, grid.width);
  return {{{"context", flow::pad_rows(at::cat(prefix.context, 2), tokens)},
           {"references", flow::pad_rows(at::cat(prefix.references, 2), tokens)},
           {"rotations", rotation_table(prefix.positions.angles())},
           {"prefix_timestep", flow::count_tensor(0)},
           {"prefix_keys", at::tensor(prefix.visible_keys).to(at::kFloat).view({1, 1, tokens, 1})},
           {"visible_keys", flow::count_tensor(grid.pixels() + length)}},
          1,
          tokens};
}

}  // namespace overpaint::qwen_image_21

#include "families/flux2_klein/transformer.h"

#include <ATen/ops/cat.h>

#include "base/strings.h"
#include "models/rotary.h"
#include "nets/blocks.h"

namespace overpaint::flux2_klein {
namespace {

/// The shift, the scale and the gate of one residual branch. All blocks of a kind share them.
struct Modulation {
  Value shift;
  Value scale;
  Value gate;
};

/// The picture's or the text's half of a double-stream block.
struct Stream {
  Value x;
  std::vector<Modulation> modulations;
  Rotations rotations;
  AttentionNames names;
  const char* attention_output;
  const char* feed_forward;
};

struct Blocks {
  Heads heads;
  int64_t hidden_width;

  std::vector<Modulation> modulations(const Builder& layer, Value time, int count) const {
    const std::vector<Value> parts = layer.chunk(
        (layer / "linear").linear(time, 3 * heads.channels() * count, Bias::Without), 3 * count);
    std::vector<Modulation> all;
    for (size_t first = 0; first < parts.size(); first += 3)
      all.push_back({parts[first], parts[first + 1], parts[first + 2]});
    return all;
  }

  Value modulate(const Builder& block, Value x, const Modulation& modulation) const {
    return block.emit(op::AdaLayerNorm{heads.epsilon}, {x, modulation.scale, modulation.shift});
  }

  Value swiglu(const Builder& layer, Value x) const {
    return layer.activate(layer.linear(x, 2 * hidden_width, Bias::Without), Activation::Swiglu);
  }

  Value add_branch(const Builder& layer, Value x, Value branch,
                   const Modulation& modulation) const {
    return layer.add_gated(x, layer.linear(branch, x.channels(), Bias::Without), modulation.gate);
  }

  void double_stream(const Builder& block, Stream& picture, Stream& text) const {
    const Builder attention = block / "attn";
    const auto project_stream = [&](const Stream& stream) {
      return project(attention, modulate(block, stream.x, stream.modulations[0]), heads,
                     stream.rotations, stream.names);
    };
    const Projections first = project_stream(picture);
    const Projections second = project_stream(text);
    const Value keys = attention.join_tokens(first.keys, second.keys);
    const Value values = attention.join_tokens(first.values, second.values);
    const Value attended = attend(
        attention, {attention.join_tokens(first.queries, second.queries), keys, values}, heads);
    for (Stream* stream : {&picture, &text}) {
      Value& x = stream->x;
      x = add_branch(attention / stream->attention_output, x,
                     attention.tokens(attended, stream->rotations.first_token, x.shape),
                     stream->modulations[0]);
      const Builder mlp = block / stream->feed_forward;
      x = add_branch(mlp / "linear_out", x,
                     swiglu(mlp / "linear_in", modulate(block, x, stream->modulations[1])),
                     stream->modulations[1]);
    }
  }

  Value single_stream(const Builder& block, Value x, const Modulation& modulation,
                      const Rotations& rotations) const {
    const Builder attention = block / "attn";
    const Value h = modulate(block, x, modulation);
    const Value attended = attend(attention, project(attention, h, heads, rotations), heads);
    return add_branch(attention / "to_out", x,
                      attention.concat(attended, swiglu(attention / "mlp_in", h)), modulation);
  }
};

}  // namespace

Flux2Transformer::Flux2Transformer(const Config& config)
    : heads_{.count = config["num_attention_heads"].integer(48, 1, kMaxHeads),
             .width = config["attention_head_dim"].integer(128, 2, op::QkNorm::kMaxHeadWidth),
             .epsilon = config["eps"].number(1e-6)},
      hidden_width_(read_hidden_width(config["mlp_ratio"], 3, heads_.channels())),
      double_layers_(config["num_layers"].integer(8, 1, kMaxLayers)),
      single_layers_(config["num_single_layers"].integer(48, 1, kMaxLayers)),
      axes_(read_rotary_axes(config["axes_dims_rope"], {32, 32, 32, 32}, heads_.width)),
      theta_(config["rope_theta"].number(2000)) {
  config["_class_name"].expect("Flux2Transformer2DModel");
  config["patch_size"].expect("1");
  config["timestep_guidance_channels"].expect("256");
  if (config["guidance_embeds"].flag(true))
    config["guidance_embeds"].reject("that is FLUX.2 dev, which Overpaint does not run");
  latent_channels = config["in_channels"].integer(128, 1, kMaxChannels);
  config["out_channels"].expect(str(latent_channels));
  context_width = config["joint_attention_dim"].integer(15360);
  context_layers = 3;
}

Graph Flux2Transformer::graph(const Shape& latents, int64_t tokens) const {
  Graph graph;
  const Builder net(graph);
  const Blocks blocks{heads_, hidden_width_};
  const int64_t batch = latents.batch;
  const int64_t width = heads_.channels();
  const Builder embedder = net / "time_guidance_embed.timestep_embedder";
  Value time =
      net.silu((embedder / "linear_1").linear(timestep_input(net, batch), width, Bias::Without));
  time = net.silu((embedder / "linear_2").linear(time, width, Bias::Without));

  Value x = net.input({"latents"}, latents);
  x = tokens > kTextTokens
          ? net.join_tokens(x, constant_input(net, "references",
                                              {batch, 1, tokens - kTextTokens, latents.channels}))
          : net.reshape(x, {batch, 1, latents.pixels(), latents.channels});
  const Value context = constant_input(net, "context", {batch, 1, kTextTokens, context_width});
  const Rotations rotations = rotations_input(net, batch, x.shape.width + kTextTokens, heads_);
  Stream picture{(net / "x_embedder").linear(x, width, Bias::Without),
                 blocks.modulations(net / "double_stream_modulation_img", time, 2),
                 rotations,
                 {},
                 "to_out.0",
                 "ff"};
  Stream text{(net / "context_embedder").linear(context, width, Bias::Without),
              blocks.modulations(net / "double_stream_modulation_txt", time, 2),
              rotations.from(x.shape.width),
              {"add_q_proj", "add_k_proj", "add_v_proj", "norm_added_q", "norm_added_k"},
              "to_add_out",
              "ff_context"};
  for (int layer = 0; layer < double_layers_; ++layer)
    blocks.double_stream(net / "transformer_blocks" / layer, picture, text);

  x = net.join_tokens(picture.x, text.x);
  const Modulation modulation =
      blocks.modulations(net / "single_stream_modulation", time, 1).front();
  for (int layer = 0; layer < single_layers_; ++layer)
    x = blocks.single_stream(net / "single_transformer_blocks" / layer, x, modulation, rotations);

  const Value scale = (net / "norm_out.scale").linear(time, width, Bias::Without);
  const Value shift = (net / "norm_out.shift").linear(time, width, Bias::Without);
  x = net.emit(op::AdaLayerNorm{heads_.epsilon}, {net.tokens(x, 0, latents), scale, shift});
  net.output("prediction", (net / "proj_out").linear(x, latents.channels, Bias::Without));
  return graph;
}

Conditioning Flux2Transformer::conditioning(const EncodedPrompt& prompt, const Shape& grid,
                                            std::span<const Reference> references) const {
  constexpr int kFramesApart = 10;
  Positions positions(axes_, theta_);
  positions.add_picture(0, grid.height, grid.width);
  std::vector<at::Tensor> rows;
  for (const Reference& reference : references) {
    rows.push_back(reference.latents.reshape({1, 1, -1, latent_channels}));
    positions.add_picture(kFramesApart * std::ssize(rows), reference.latents.size(1),
                          reference.latents.size(2));
  }
  for (int token = 0; token < kTextTokens; ++token) positions.add({0, 0, 0, token});
  Tensors inputs{{"context", prompt.tensors.at("states")},
                 {"rotations", rotation_table(positions.angles())}};
  if (!rows.empty()) inputs["references"] = at::cat(rows, 2);
  return {inputs, 1, static_cast<int>(positions.size() - grid.pixels())};
}

}  // namespace overpaint::flux2_klein

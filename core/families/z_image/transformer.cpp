#include "families/z_image/transformer.h"

#include "base/numbers.h"
#include "base/strings.h"
#include "graph/rewrites.h"
#include "models/language_encoder.h"
#include "models/rotary.h"
#include "nets/blocks.h"

namespace overpaint::z_image {
namespace {

constexpr int64_t kSequenceStep = 32;
constexpr int64_t kTimeWidth = 256;
constexpr int64_t kTimeHiddenWidth = 1024;

/// The blocks that one sequence passes through. Those of the text alone have no `time`.
struct Stack {
  Heads heads;
  double epsilon;
  Rotations rotations;
  std::optional<Value> time = {};
  std::optional<Value> visible_keys = {};

  Value block(const Builder& block, Value x) const {
    const int64_t width = x.channels();
    const std::vector<Value> modulation =
        time ? block.chunk((block / "adaLN_modulation.0").linear(*time, 4 * width), 4)
             : std::vector<Value>();
    // Each branch has a norm before it and one after it.
    const auto add_branch = [&](const std::string& norms, size_t first, const auto& branch) {
      const Builder before = block / (norms + "1");
      const op::RmsNorm norm{before.weight("weight", {width}), epsilon};
      Value h = branch(time ? before.emit(norm, {x, modulation[first]}) : before.emit(norm, {x}));
      h = (block / (norms + "2")).rms_norm(h, epsilon);
      x = time ? block.add_gated(x, h, block.activate(modulation[first + 1], Activation::Tanh))
               : block.add(x, h);
    };
    add_branch("attention_norm", 0, [&](Value h) {
      const Builder attention = block / "attention";
      h = attend(attention, project(attention, h, heads, rotations), heads, visible_keys);
      return (attention / "to_out.0").linear(h, width, Bias::Without);
    });
    add_branch("ffn_norm", 2, [&](Value h) {
      const Builder mlp = block / "feed_forward";
      return (mlp / "w2").linear(mlp.swiglu(h, 8 * width / 3, "w1", "w3"), width, Bias::Without);
    });
    return x;
  }

  Value run(const Builder& blocks, Value x, int count) const {
    for (int layer = 0; layer < count; ++layer) x = block(blocks / layer, x);
    return x;
  }
};

Value learned_tokens(const Builder& net, const std::string& name, const Shape& shape) {
  return net.emit(op::Parameter{net.weight(name, {1, shape.channels})}, {}, shape);
}

Heads read_heads(const Config& config) {
  const int width = config["dim"].integer(3840, 1, kMaxChannels);
  const int count = config["n_heads"].integer(30, 1, kMaxHeads);
  if (width % count != 0) config["n_heads"].reject(str("must divide the width of ", width));
  // diffusers reads neither norm_eps nor n_kv_heads for the attention.
  return {.count = count,
          .width = width / count,
          .epsilon = 1e-5,
          .has_norms = config["qk_norm"].flag(true)};
}

}  // namespace

ZImageTransformer::ZImageTransformer(const Config& config)
    : heads_(read_heads(config)),
      epsilon_(config["norm_eps"].number(1e-5)),
      layers_(config["n_layers"].integer(30, 1, kMaxLayers)),
      refiner_layers_(config["n_refiner_layers"].integer(2, 0, kMaxLayers)),
      axes_(read_rotary_axes(config["axes_dims"], {32, 48, 48}, heads_.width)),
      theta_(config["rope_theta"].number(256)) {
  config["_class_name"].expect("ZImageTransformer2DModel");
  config["all_patch_size"].expect("[2]");
  config["all_f_patch_size"].expect("[1]");
  config["siglip_feat_dim"].expect("null");
  if (config["t_scale"].number(1000) != 1000) config["t_scale"].reject("must be 1000");
  latent_channels = config["in_channels"].integer(16, 1, kMaxChannels);
  patch_side = 2;
  context_width = config["cap_feat_dim"].integer(2560);
}

Graph ZImageTransformer::graph(const Shape& latents, int64_t tokens) const {
  Graph graph;
  const Builder net(graph);
  const int64_t batch = latents.batch;
  const int64_t width = heads_.channels();
  Value time =
      net.silu((net / "t_embedder.mlp.0").linear(timestep_input(net, batch), kTimeHiddenWidth));
  time = (net / "t_embedder.mlp.2").linear(time, std::min(width, kTimeWidth));

  const Value patches =
      net.emit(op::Patchify{.channels_last = true}, {net.input({"latents"}, latents)});
  const int64_t count = patches.shape.pixels();
  const int64_t filled = round_up(count, kSequenceStep);
  const Rotations rotations = rotations_input(net, batch, filled + tokens, heads_);
  Value x = (net / "all_x_embedder.2-1").linear(patches, width);
  // The learned token is joined even when it fills nothing, so that every size has the same
  // weights.
  x = net.join_tokens(x, learned_tokens(net, "x_pad_token", {batch, 1, kSequenceStep, width}));
  x = net.tokens(x, 0, {batch, 1, filled, width});
  x = Stack{heads_, epsilon_, rotations, time}.run(net / "noise_refiner", x, refiner_layers_);

  Value text = constant_input(net, "context", {batch, 1, tokens, context_width});
  text = (net / "cap_embedder.1").linear((net / "cap_embedder.0").rms_norm(text, epsilon_), width);
  text = net.emit(op::PadTokens{}, {text, learned_tokens(net, "cap_pad_token", text.shape),
                                    count_input(net, "text_tokens", batch)});
  text =
      Stack{heads_, epsilon_, rotations.from(filled), {}, count_input(net, "text_keys", batch)}.run(
          net / "context_refiner", text, refiner_layers_);

  x = Stack{heads_, epsilon_, rotations, time, count_input(net, "visible_keys", batch)}.run(
      net / "layers", net.join_tokens(x, text), layers_);

  const Builder last = net / "all_final_layer.2-1";
  const Value scale = (last / "adaLN_modulation.1").linear(last.silu(time), width);
  x = last.emit(op::AdaLayerNorm{1e-6}, {last.tokens(x, 0, patches.shape), scale});
  net.output("prediction", net.emit(op::Unpatchify{.channels_last = true},
                                    {(last / "linear").linear(x, patches.channels())}));
  return prune(graph);
}

Conditioning ZImageTransformer::conditioning(const EncodedPrompt& prompt, const Shape& grid,
                                             std::span<const Reference>) const {
  const int tokens = padded_length(prompt.tokens);
  const int64_t text_keys = round_up(int64_t{prompt.tokens}, kSequenceStep);
  const int64_t filled = round_up(grid.pixels(), kSequenceStep);
  Positions positions(axes_, theta_);
  positions.add_picture(text_keys + 1, grid.height, grid.width);
  positions.add({0}, filled - grid.pixels());
  for (int token = 1; token <= tokens; ++token) positions.add({token});
  return {{{"context", flow::pad_rows(prompt.tensors.at("states"), tokens)},
           {"rotations", rotation_table(positions.angles())},
           {"text_tokens", flow::count_tensor(prompt.tokens)},
           {"text_keys", flow::count_tensor(text_keys)},
           {"visible_keys", flow::count_tensor(filled + text_keys)}},
          1,
          tokens};
}

}  // namespace overpaint::z_image

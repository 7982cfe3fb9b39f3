#include "nets/sam.h"

#include "graph/builder.h"

namespace overpaint {
namespace {

/// The layer norms for which transformers has no setting.
constexpr double kChannelNormEpsilon = 1e-6;
constexpr double kFinalNormEpsilon = 1e-5;

Value sam_layer(const Builder& layer, Value x, const SamConfig& config, int window) {
  const Builder attention = layer / "attn";
  const std::vector<int64_t> table{2 * window - 1, config.width / config.heads};
  Value h = (layer / "layer_norm1").layer_norm(x, config.epsilon);
  h = (attention / "qkv").linear(h, 3 * x.channels());
  h = attention.emit(
      op::WindowAttention{attention.weight("qkv.bias", {h.channels()}),
                          attention.weight("rel_pos_h", table),
                          attention.weight("rel_pos_w", table), config.heads, window},
      {h});
  x = layer.add((attention / "proj").linear(h, config.width), x);
  h = (layer / "layer_norm2").layer_norm(x, config.epsilon);
  h = layer.activate((layer / "mlp.lin1").linear(h, config.hidden_width), Activation::Gelu);
  return layer.add((layer / "mlp.lin2").linear(h, config.width), x);
}

/// The decoder's transformer, in which the tokens and the picture attend to each other.
class TwoWayTransformer {
 public:
  TwoWayTransformer(const Builder& net, const SamConfig& config, int64_t count)
      : config_(config),
        positions_(net.input({"positions"}, {1, config.grid, config.grid, config.decoder_width})),
        prompt_(net.input({"tokens"}, {1, 1, count, config.decoder_width})),
        count_(net.input({.name = "count", .exact = true}, {})) {
    tokens = prompt_;
    picture = net.input({"embedding"}, positions_.shape);
    const Builder transformer = net / "transformer";
    for (int index = 0; index < config.decoder_layers; ++index)
      add_layer(transformer / "layers" / index, index == 0);
    tokens =
        (transformer / "layer_norm_final_attn")
            .layer_norm(read_picture(transformer / "final_attn_token_to_image"), kFinalNormEpsilon);
  }

  Value tokens;
  Value picture;

 private:
  void add_layer(const Builder& layer, bool is_first) {
    const auto norm = [&](const char* name, Value x) {
      return (layer / name).layer_norm(x, config_.decoder_epsilon);
    };
    const Value placed = is_first ? tokens : layer.add(tokens, prompt_);
    Value h = attend(layer / "self_attn", placed, placed, tokens, config_.decoder_width, count_);
    tokens = norm("layer_norm1", is_first ? h : layer.add(h, tokens));
    tokens = norm("layer_norm2", read_picture(layer / "cross_attn_token_to_image"));
    h = layer.activate((layer / "mlp.lin1").linear(tokens, config_.decoder_hidden_width),
                       Activation::Relu);
    tokens =
        norm("layer_norm3", layer.add((layer / "mlp.lin2").linear(h, tokens.channels()), tokens));
    const Value queries = layer.add(picture, positions_);
    h = attend(layer / "cross_attn_image_to_token", queries, layer.add(tokens, prompt_), tokens,
               config_.cross_width, count_);
    picture = norm("layer_norm4", layer.add(h, picture));
  }

  Value read_picture(const Builder& block) const {
    const Value queries = block.add(tokens, prompt_);
    return block.add(
        attend(block, queries, block.add(picture, positions_), picture, config_.cross_width),
        tokens);
  }

  Value attend(const Builder& block, Value queries, Value keys, Value values, int64_t width,
               std::optional<Value> visible_keys = {}) const {
    queries = (block / "q_proj").linear(queries, width);
    keys = (block / "k_proj").linear(keys, width);
    values = (block / "v_proj").linear(values, width);
    const int heads = config_.decoder_heads;
    const Value mixed = visible_keys ? block.emit(op::MaskedAttention{heads},
                                                  {queries, keys, values, *visible_keys})
                                     : block.attention(queries, keys, values, {heads});
    return (block / "out_proj").linear(mixed, config_.decoder_width);
  }

  const SamConfig& config_;
  Value positions_;
  Value prompt_;
  Value count_;
};

Value three_layers(const Builder& block, Value x, int64_t hidden_width, int64_t width) {
  for (const char* layer : {"proj_in", "layers.0"})
    x = block.activate((block / layer).linear(x, hidden_width), Activation::Relu);
  return (block / "proj_out").linear(x, width);
}

}  // namespace

Graph sam_encoder_graph(const SamConfig& config) {
  constexpr int64_t kSide = SamConfig::kPatchSide;
  Graph graph;
  const Builder net(graph);
  Value x = net.input({"patches"}, {1, config.grid, config.grid, 3 * kSide * kSide});
  x = (net / "patch_embed.projection").linear(x, config.width);
  x = net.add(x, net.input({"positions"}, x.shape));
  for (size_t index = 0; index < config.windows.size(); ++index)
    x = sam_layer(net / "layers" / index, x, config, config.windows[index]);

  const Builder neck = net / "neck";
  for (const auto& [number, side] : {std::pair(1, 1), {2, 3}}) {
    const Builder conv = neck / str("conv", number);
    x = conv.emit(op::Conv{conv.weight("weight", {config.decoder_width, x.channels(), side, side}),
                           std::nullopt, side, 1, side / 2},
                  {x});
    x = (neck / str("layer_norm", number)).layer_norm(x, kChannelNormEpsilon);
  }
  net.output("embedding", x);
  return graph;
}

Graph sam_decoder_graph(const SamConfig& config, int64_t tokens) {
  Graph graph;
  const Builder net(graph);
  const TwoWayTransformer mixed(net, config, tokens);
  const int64_t width = config.decoder_width;
  const op::Unpatchify doubling{.channels_last = true};
  Value x = net.emit(doubling, {(net / "upscale_conv1").linear(mixed.picture, width)});
  x = net.activate((net / "upscale_layer_norm").layer_norm(x, kChannelNormEpsilon),
                   Activation::Gelu);
  x = net.activate((net / "upscale_conv2").linear(x, width / 2), Activation::Gelu);
  net.output("features", net.emit(doubling, {x}));

  net.output("scores", three_layers(net / "iou_prediction_head", net.tokens(mixed.tokens, 0, {}),
                                    config.score_width, SamConfig::kOutputTokens - 1));
  // Mask 0 is for callers that want a single answer and no choice.
  for (int mask = 1; mask < SamConfig::kOutputTokens - 1; ++mask) {
    net.output(str("filter_", mask),
               three_layers(net / "output_hypernetworks_mlps" / mask,
                            net.tokens(mixed.tokens, 1 + mask, {}), width, width / 8));
  }
  return graph;
}

}  // namespace overpaint

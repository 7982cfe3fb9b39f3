#include "nets/ip_adapter.h"

#include <algorithm>

#include "graph/builder.h"

namespace overpaint {
namespace {

constexpr double kAdapterEpsilon = 1e-5;

/// Learned queries attend to the picture's states and to themselves.
Value resample(const Builder& net, Value states, const IpAdapterConfig& config) {
  constexpr int kHeadWidth = 64;
  const int64_t width = config.resampler_width;
  Value x = net.emit(op::Parameter{net.weight("latents", {config.tokens, width})}, {},
                     {.channels = config.tokens * width});
  x = net.reshape(x, {1, 1, config.tokens, width});
  states = (net / "proj_in").linear(states, width);
  for (int index = 0; index < config.resampler_layers; ++index) {
    const Builder attention = net / "layers" / index / "0";
    const Value picture = (attention / "norm1").layer_norm(states, kAdapterEpsilon);
    Value h = (attention / "norm2").layer_norm(x, kAdapterEpsilon);
    const Value queries = (attention / "to_q").linear(h, config.attention_width, Bias::Without);
    const std::vector<Value> both =
        attention.chunk((attention / "to_kv")
                            .linear(attention.join_tokens(picture, h),
                                    int64_t{2} * config.attention_width, Bias::Without),
                        2);
    h = attention.attention(queries, both[0], both[1],
                            {.heads = std::max(1, config.attention_width / kHeadWidth)});
    x = attention.add((attention / "to_out").linear(h, width, Bias::Without), x);

    const Builder mlp = net / "layers" / index / 1;
    h = (mlp / 1).linear((mlp / "0").layer_norm(x, kAdapterEpsilon), config.hidden_width,
                         Bias::Without);
    x = mlp.add((mlp / 3).linear(mlp.activate(h, Activation::Gelu), width, Bias::Without), x);
  }
  return (net / "norm_out")
      .layer_norm((net / "proj_out").linear(x, config.context_width), kAdapterEpsilon);
}

Value project_embedding(const Builder& net, Value embedding, const IpAdapterConfig& config) {
  const Value all = (net / "proj").linear(embedding, int64_t{config.tokens} * config.context_width);
  return (net / "norm")
      .layer_norm(net.reshape(all, {1, 1, config.tokens, config.context_width}), kAdapterEpsilon);
}

}  // namespace

Graph ip_adapter_graph(const IpAdapterConfig& config, int64_t input_tokens) {
  Graph graph;
  const Builder net(graph);
  const Value encoding = net.input({"encoding"}, {1, 1, input_tokens, config.input_width});
  const Value tokens = (config.resampler_layers > 0 ? resample : project_embedding)(
      net / "image_proj", encoding, config);
  // The files count the self-attentions too, which have no weights here.
  for (size_t number = 1; const auto& [layer, width] : config.layers) {
    const Builder own = net / "ip_adapter" / number;
    net.output(layer + ".keys", (own / "to_k_ip").linear(tokens, width, Bias::Without));
    net.output(layer + ".values", (own / "to_v_ip").linear(tokens, width, Bias::Without));
    number += 2;
  }
  return graph;
}

}  // namespace overpaint

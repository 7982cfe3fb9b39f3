#include "nets/language_model.h"

#include "graph/rewrites.h"
#include "nets/blocks.h"

namespace overpaint {
namespace {

Value decoder_layer(const Builder& layer, Value x, const LanguageModelConfig& config,
                    const Rotations& rotations, Value visible_keys) {
  const Builder attention = layer / "self_attn";
  Value h = (layer / "input_layernorm").rms_norm(x, config.heads.epsilon);
  const Projections projections = project(attention, h, config.heads, rotations,
                                          {"q_proj", "k_proj", "v_proj", "q_norm", "k_norm"});
  h = attend(attention, projections, config.heads, visible_keys);
  x = layer.add((attention / "o_proj").linear(h, config.width, Bias::Without), x);

  h = (layer / "post_attention_layernorm").rms_norm(x, config.heads.epsilon);
  h = (layer / "mlp").swiglu(h, config.hidden_width, "gate_proj", "up_proj");
  return layer.add((layer / "mlp.down_proj").linear(h, config.width, Bias::Without), x);
}

}  // namespace

LanguageModelConfig LanguageModelConfig::read(const Config& whole) {
  const std::string type = whole["model_type"].text("qwen3");
  if (type != "qwen3_vl" && type != "llama") whole["model_type"].expect("qwen3");
  const Config config = type == "qwen3_vl" ? whole["text_config"] : whole;
  config["hidden_act"].expect("silu");
  for (const char* key : {"attention_bias", "mlp_bias", "use_sliding_window"})
    config[key].expect("false");
  // transformers 5 moved the rotary embedding's options.
  const Config rope =
      config[config["rope_parameters"].is_set() ? "rope_parameters" : "rope_scaling"];
  for (const char* key : {"rope_type", "type"}) rope[key].expect("default");

  LanguageModelConfig model;
  model.vocabulary = config["vocab_size"].integer(model.vocabulary);
  model.width = config["hidden_size"].integer({}, 1, kMaxChannels);
  model.hidden_width = config["intermediate_size"].integer();
  model.layers = config["num_hidden_layers"].integer({}, 1, kMaxLayers);
  const int heads = config["num_attention_heads"].integer({}, 1, kMaxChannels);
  model.heads = {.count = heads,
                 .width = config["head_dim"].integer(type == "llama" ? model.width / heads : 128, 2,
                                                     op::QkNorm::kMaxHeadWidth),
                 .key_count = config["num_key_value_heads"].integer(heads, 1, heads),
                 .epsilon = config["rms_norm_eps"].number(1e-6),
                 .rotates_halves = true,
                 .has_norms = type != "llama"};
  model.rope_theta = (rope["rope_theta"].is_set() ? rope : config)["rope_theta"].number();
  if (type == "qwen3_vl") {
    const std::vector<Config> sections = rope["mrope_section"].spread(3);
    model.picture_frequencies = {sections[1].integer(20, 0), sections[2].integer(20, 0)};
  }
  return model;
}

Graph language_model_graph(const LanguageModelConfig& config, const LanguageReadout& readout,
                           int64_t batch, int64_t tokens) {
  Graph graph;
  const Builder net(graph);
  const Shape shape{batch, 1, tokens, config.width};
  const Rotations rotations{net.input({.name = "rotations", .exact = true},
                                      shape.with_channels(int64_t{2} * config.heads.width))};
  const Value visible_keys =
      net.input({.name = "visible_keys", .exact = true}, shape.with_channels(1));

  std::vector states{net.input({"embeddings"}, shape)};
  for (int layer = 0; layer < config.layers; ++layer) {
    const Value x =
        decoder_layer(net / "layers" / layer, states.back(), config, rotations, visible_keys);
    states.push_back(layer < readout.deepstack_layers
                         ? net.add(x, net.input({str("deepstack_", layer)}, shape))
                         : x);
  }
  if (readout.final_norm)
    states.back() = (net / "norm").rms_norm(states.back(), config.heads.epsilon);

  for (size_t index = 0; const int layer : readout.layers) {
    if (layer < 1 || layer > config.layers)
      throw InputError("The model reads layer ", layer, " of a text encoder that has ",
                       config.layers, ".");
    net.output(str("state_", index++), states[layer]);
  }
  return prune(graph);
}

}  // namespace overpaint

#include "families/flow/text_encoder.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/json.h"
#include "base/strings.h"
#include "models/folder_files.h"
#include "models/language_encoder.h"
#include "nets/blocks.h"
#include "weights/dialects.h"
#include "weights/weights_file.h"

namespace overpaint::flow {
namespace {

/// Reads the first of `folders` that has a tokenizer. Without one, the model gets the built-in one.
QwenTokenizer read_tokenizer(ModelFiles& files, const Texts& folders) {
  for (const std::string& folder : folders) {
    const auto path = files.find({folder + "vocab.json", folder + "tokenizer.json"});
    if (!path) continue;
    if (const auto settings = read_if_present(files, folder + "tokenizer_config.json")) {
      const Config name = (*settings)["tokenizer_class"];
      if (!name.text("Qwen2").starts_with("Qwen2"))
        name.reject("this model needs Qwen's tokenizer");
    }
    return {read_vocabulary(files, folder, *path), read_added_tokens(files, folder, *path)};
  }
  return QwenTokenizer::built_in();
}

/// A GGUF has no vision tower, and shows by its architecture that it had one.
bool is_vision_language_model(const WeightSource& weights) {
  return weights.has_prefix("visual.") || weights.note("general.architecture") == "qwen3vl";
}

/// Adds the vision tower of an mmproj file in the same folder, if one fits.
void add_mmproj(WeightSource& weights) {
  std::set<fs::path> candidates;
  std::error_code unreadable;
  for (const fs::path& path :
       fs::directory_iterator(weights.files.begin()->first.parent_path(), unreadable)) {
    if (has_weights_extension(path) && contains(lower_case(path.filename().string()), "mmproj"))
      candidates.insert(path);
  }
  for (const fs::path& path : candidates) {
    WeightSource tower = standard_language_model(open_weights_file(path));
    const bool fits = tower.has_prefix("visual.deepstack_merger_list.") &&
                      tower.size("visual.merger.linear_fc2.weight", 0) ==
                          weights.size(LanguageEncoder::kEmbeddingTable, 1);
    if (fits) return weights.absorb(std::move(tower));
  }
}

/// The shapes do not show the number of heads or the tapped layers, so these are Qwen3-VL's.
Json infer_vision_config(const WeightSource& weights) {
  const int depth = weights.count_blocks("visual.blocks.", kMaxLayers);
  return {{"depth", depth},
          {"hidden_size", weights.size("visual.pos_embed.weight", 1)},
          {"intermediate_size", weights.size("visual.blocks.0.mlp.linear_fc1.weight", 0)},
          {"out_hidden_size", weights.size("visual.merger.linear_fc2.weight", 0)},
          {"num_position_embeddings", weights.size("visual.pos_embed.weight", 0)},
          {"deepstack_visual_indexes", depth == 24 ? Json{5, 11, 17} : Json{8, 16, 24}}};
}

Json infer_language_config(const WeightSource& weights) {
  const bool has_vision = is_vision_language_model(weights);
  const int head_width = weights.size("layers.0.self_attn.q_norm.weight", 0);
  Json text{
      {"vocab_size", weights.size(LanguageEncoder::kEmbeddingTable, 0)},
      {"hidden_size", weights.size(LanguageEncoder::kEmbeddingTable, 1)},
      {"intermediate_size", weights.size("layers.0.mlp.gate_proj.weight", 0)},
      {"num_hidden_layers", weights.count_blocks("layers.", kMaxLayers)},
      {"head_dim", head_width},
      {"num_attention_heads", weights.size("layers.0.self_attn.q_proj.weight", 0) / head_width},
      {"num_key_value_heads", weights.size("layers.0.self_attn.k_proj.weight", 0) / head_width},
      {"rope_theta", has_vision ? 5e6 : 1e6}};
  if (!has_vision) return text;
  return {{"model_type", "qwen3_vl"},
          {"text_config", text},
          {"vision_config", weights.has_prefix("visual.") ? infer_vision_config(weights) : Json()}};
}

}  // namespace

TextEncoder TextEncoder::of_folder(ModelFiles& files) {
  const bool is_nested = files.find({"model_index.json"}).has_value();
  const std::string folder = is_nested ? "text_encoder/" : "";
  const Config config = Config::read(files.require({folder + "config.json"}));
  // A config that cannot be run must fail before the weights are downloaded.
  LanguageModelConfig::read(config);
  return {config, read_tokenizer(files, is_nested ? Texts{"tokenizer/", "processor/"} : Texts{""}),
          standard_language_model(read_weights(files, folder, true))};
}

TextEncoder TextEncoder::of_file(WeightSource weights) {
  if (is_vision_language_model(weights) && !weights.has_prefix("visual.")) add_mmproj(weights);
  return {Config::parse(json_text(infer_language_config(weights)), weights.origin),
          QwenTokenizer::built_in(), std::move(weights)};
}

std::string text_encoder_label(int width, bool has_vision) {
  static const std::map<int, const char*> sizes{{1024, "0.6B"}, {2560, "4B"}, {4096, "8B"}};
  return str(has_vision ? "Qwen3-VL " : "Qwen3 ",
             sizes.contains(width) ? sizes.at(width) : str("of width ", width));
}

std::string text_encoder_label(const WeightSource& weights) {
  // Gemma 3 has norms on its queries too, and more norms than Qwen3.
  if (!weights.has(LanguageEncoder::kEmbeddingTable) ||
      !weights.has("layers.0.self_attn.q_norm.weight") ||
      weights.has("layers.0.pre_feedforward_layernorm.weight") ||
      weights.has("layers.0.post_ffw_norm.weight")) {
    return "";
  }
  return text_encoder_label(weights.size(LanguageEncoder::kEmbeddingTable, 1),
                            is_vision_language_model(weights));
}

}  // namespace overpaint::flow

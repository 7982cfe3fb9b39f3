// Krea 2, Turbo and Raw.
#include <cmath>
#include <nlohmann/json.hpp>

#include "families/flow/flow_family.h"
#include "families/krea_2/transformer.h"
#include "nets/blocks.h"

namespace overpaint::krea_2 {
namespace {

constexpr const char* kSystemTurn =
    "<|im_start|>system\nDescribe the image by detailing the color, shape, size, texture, "
    "quantity, "
    "text, spatial relationships of the objects and background:<|im_end|>\n<|im_start|>user\n";
constexpr const char* kRawScheduler =
    R"({"use_dynamic_shifting": true, "max_image_seq_len": 6400})";
/// This is one row, which GGUF may store as a vector.
constexpr const char* kProjector = "text_fusion.projector.weight";

Dialect original_dialect() {
  return {.prefixes = {{"first.", "img_in."},
                       {"tmlp.0.", "time_embed.linear_1."},
                       {"tmlp.2.", "time_embed.linear_2."},
                       {"tproj.1.", "time_mod_proj."},
                       {"txtmlp.0.scale", "txt_in.norm.weight"},
                       {"txtmlp.1.", "txt_in.linear_1."},
                       {"txtmlp.3.", "txt_in.linear_2."},
                       {"txtfusion.", "text_fusion."},
                       {"blocks.", "transformer_blocks."},
                       {"last.linear.", "final_layer.linear."},
                       {"last.norm.scale", "final_layer.norm.weight"},
                       {"last.modulation.lin", "final_layer.scale_shift_table"}},
          .parts = {{".attn.wq.", ".attn.to_q."},
                    {".attn.wk.", ".attn.to_k."},
                    {".attn.wv.", ".attn.to_v."},
                    {".attn.wo.", ".attn.to_out.0."},
                    {".attn.gate.", ".attn.to_gate."},
                    {".attn.qknorm.qnorm.scale", ".attn.norm_q.weight"},
                    {".attn.qknorm.knorm.scale", ".attn.norm_k.weight"},
                    {".mlp.", ".ff."},
                    {".prenorm.scale", ".norm1.weight"},
                    {".postnorm.scale", ".norm2.weight"},
                    {".mod.lin", ".scale_shift_table"}}};
}

class KreaFamily final : public flow::FlowFamily {
 public:
  KreaFamily()
      : FlowFamily(
            {.title = "Krea 2",
             .pipeline_prefix = "Krea2",
             .marker_tensors = {"txtfusion.projector.weight", "text_fusion.projector.weight"},
             .lora_fragments = {"txtfusion_", "text_fusion_", "_attn_wq", "_attn_to_gate",
                                "_ff_gate"},
             .dialect = original_dialect(),
             .vae_label = flow::kQwenVae,
             .has_vision_language_model = true,
             .is_usually_distilled = true}) {}

  std::vector<PublishedModel> published_models() const override {
    const auto entry = [](const char* name, const char* title) {
      return PublishedModel{
          .name = name,
          .title = title,
          .licence = "Krea 2 Community License",
          .bytes = 35'000'000'000,
          .devices = {Device::Cpu, Device::Cuda},
          .restriction = "commercial use is free only below a yearly revenue of $1 million",
          .memory = 25'700'000'000,
          .mirrors = {"Comfy-Org/Krea-2"}};
    };
    PublishedModel turbo = entry("krea/Krea-2-Turbo", "Krea 2 Turbo");
    turbo.quantised = {
        {"vantagewithai/Krea-2-Turbo-GGUF", "krea2_turbo-Q8_0.gguf", "Q8_0", 13'000'000'000},
        {"vantagewithai/Krea-2-Turbo-GGUF", "krea2_turbo-Q4_K_M.gguf", "Q4_K_M", 7'000'000'000}};
    return {turbo, entry("krea/Krea-2-Raw", "Krea 2 Raw")};
  }

 private:
  std::shared_ptr<const flow::Transformer> read_transformer(const Config& config) const override {
    return std::make_shared<KreaTransformer>(config);
  }

  /// The original files store each block's table as one long vector.
  WeightSource standardise(WeightSource transformer) const override {
    transformer = FlowFamily::standardise(std::move(transformer));
    for (auto& [name, tensor] : transformer.tensors) {
      if (!name.ends_with(".scale_shift_table") || tensor.shape.size() != 1) continue;
      const int64_t rows = name.starts_with("final_layer.") ? 2 : 6;
      if (tensor.shape[0] % rows != 0) continue;
      tensor.shape = {rows, tensor.shape[0] / rows};
      tensor.read = tensor.read.whole;
    }
    return transformer;
  }

  Json infer_config(const WeightSource& weights) const override {
    const std::string block = "transformer_blocks.0.";
    const std::string text_block = "text_fusion.layerwise_blocks.0.";
    const int head_width = weights.size(block + "attn.norm_q.weight", 0);
    const int text_width = weights.size("txt_in.norm.weight", 0);
    return {{"in_channels", weights.size("img_in.weight", 1)},
            {"attention_head_dim", head_width},
            {"num_attention_heads", weights.size("img_in.weight", 0) / head_width},
            {"num_key_value_heads", weights.size(block + "attn.to_k.weight", 0) / head_width},
            {"intermediate_size", weights.size(block + "ff.up.weight", 0)},
            {"num_layers", weights.count_numbered("transformer_blocks.")},
            {"text_hidden_dim", text_width},
            {"text_num_attention_heads",
             text_width / weights.size(text_block + "attn.norm_q.weight", 0)},
            {"text_intermediate_size", weights.size(text_block + "ff.up.weight", 0)},
            {"num_text_layers",
             weights.has(kProjector) ? weights.tensors.at(kProjector).elements() : 0},
            {"num_layerwise_text_blocks", weights.count_numbered("text_fusion.layerwise_blocks.")},
            {"num_refiner_text_blocks", weights.count_numbered("text_fusion.refiner_blocks.")}};
  }

  void configure(flow::FlowModel& model, LanguageEncoder& encoder,
                 const flow::Release& release) const override {
    release.index["patch_size"].expect("2");
    // The published models read every third layer.
    for (int usual = 2; const Config& layer : release.index["text_encoder_select_layers"].spread(
                            model.transformer->context_layers)) {
      encoder.readout.layers.push_back(layer.integer(usual, 1, kMaxLayers));
      usual += 3;
    }
    encoder.prompt_template = {.skipped = kSystemTurn, .opening = "", .keeps_closing = true};
    model.flow =
        release.scheduler.value_or(FlowMatching::read(Config::parse(kRawScheduler, release.name)));
    if (release.is_distilled && model.flow.has_dynamic_shift)
      model.flow.shift = [](double, int) { return std::exp(1.15); };
    model.capabilities.guidance_offset = 1;
    model.capabilities.defaults.steps = release.is_distilled ? 8 : 28;
    model.capabilities.defaults.guidance = release.is_distilled ? 0 : 4.5;
  }
};

}  // namespace

const Family& family() {
  static const KreaFamily instance;
  return instance;
}

}  // namespace overpaint::krea_2

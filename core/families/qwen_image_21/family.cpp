// Qwen-Image 2.1. It edits from references, which its text encoder sees too, and it keeps
// transparency.
#include <cmath>
#include <nlohmann/json.hpp>

#include "families/flow/flow_family.h"
#include "families/qwen_image_21/transformer.h"
#include "media/resampling.h"

namespace overpaint::qwen_image_21 {
namespace {

/// diffusers sets no limit. This one leaves room for the largest number of references.
constexpr int kMaxPromptTokens = 32768;
/// The noise levels of the Turbo model, which its lone file does not hold.
constexpr std::array kTurboLevels{1.0,     0.978453, 0.95418,  0.926626,
                                  0.89508, 0.845148, 0.704534, 0.414568};

constexpr const char* kBaseScheduler = R"({"use_dynamic_shifting": true, "base_shift": 0.5,
    "max_shift": 0.9, "max_image_seq_len": 8192, "shift_terminal": 0.02})";

/// Every reference is scaled to the same area, up or down.
Picture fit_reference(Picture picture, int side, int step) {
  const double ratio = static_cast<double>(picture.size.width) / picture.size.height;
  const double width = std::sqrt(static_cast<double>(side) * side * ratio);
  const auto rounded = [&](double length) {
    return std::max(1, static_cast<int>(std::nearbyint(length / step))) * step;
  };
  return resize_lanczos(std::move(picture), {rounded(width), rounded(width / ratio)});
}

FlowMatching schedule_of(const flow::Release& release) {
  if (!release.scheduler) {
    FlowMatching flow = FlowMatching::read(
        Config::parse(release.is_distilled ? "{}" : kBaseScheduler, release.name));
    if (release.is_distilled) flow.listed_levels.assign(kTurboLevels.begin(), kTurboLevels.end());
    return flow;
  }
  FlowMatching flow = *release.scheduler;
  const Config listed = release.index["sample_sigmas"];
  if (!listed.is_set() || !release.is_distilled) return flow;
  for (const Config& level : listed.items()) {
    const double above =
        flow.listed_levels.empty() ? std::nextafter(1.0, 2) : flow.listed_levels.back();
    if (level.number() <= 0 || level.number() >= above)
      listed.reject("must fall from at most 1 towards 0");
    flow.listed_levels.push_back(level.number());
  }
  return flow;
}

class QwenImageFamily final : public flow::FlowFamily {
 public:
  QwenImageFamily()
      : FlowFamily(
            {.title = "Qwen-Image 2.1",
             .pipeline_prefix = "QwenImage21",
             .marker_tensors = {"txt_in.text_norm.weight"},
             .lora_fragments = {"_img_mlp_gate_", "_img_mlp_out", "transformer_blocks_31_attn_"},
             .dialect = {.fused = {{"img_mlp.gate_up", {"img_mlp.gate_layer", "img_mlp.proj"}}}},
             .vae_label = flow::kQwen21Vae,
             .has_vision_language_model = true}) {}

  std::vector<PublishedModel> published_models() const override {
    return {{.name = "Qwen/Qwen-Image-2.1",
             .title = "Qwen-Image 2.1",
             .licence = "Qwen Research License",
             .bytes = 33'100'000'000,
             .devices = {Device::Cpu, Device::Cuda},
             .restriction = "it may not be used commercially",
             .memory = 14'300'000'000,
             .mirrors = {"Comfy-Org/Qwen-Image-2.1"}}};
  }

 private:
  std::shared_ptr<const flow::Transformer> read_transformer(const Config& config) const override {
    return std::make_shared<QwenImageTransformer>(config);
  }

  Json infer_config(const WeightSource& weights) const override {
    const int width = weights.size("img_in.weight", 0);
    const int head_width = weights.size("transformer_blocks.0.attn.norm_q.weight", 0);
    return {{"in_channels", weights.size("img_in.weight", 1)},
            {"context_in_dim", weights.size("txt_in.text_norm.weight", 0)},
            {"attention_head_dim", head_width},
            {"num_attention_heads", width / head_width},
            {"mlp_ratio", weights.size("transformer_blocks.0.img_mlp.out.weight", 1) / width},
            {"num_layers", weights.count_numbered("transformer_blocks.")}};
  }

  void configure(flow::FlowModel& model, LanguageEncoder& encoder,
                 const flow::Release& release) const override {
    encoder.readout = {.layers = {encoder.config.layers}, .final_norm = false};
    encoder.prompt_template = {
        .skipped = "<|im_start|>system\nComprehend and analyze the provided prompt.<|im_end|>\n",
        .max_tokens = kMaxPromptTokens,
        .empty_prompt = " "};
    model.flow = schedule_of(release);
    model.fit_reference = fit_reference;
    Capabilities& capabilities = model.capabilities;
    capabilities.size_step = VisionConfig::kTokenSide;
    capabilities.last_reference_sets_size = true;
    const auto listed = static_cast<int>(model.flow.listed_levels.size());
    capabilities.defaults.steps = release.is_distilled ? 8 : 40;
    if (listed > 0) capabilities.defaults.steps = listed;
    capabilities.defaults.guidance = 1;
  }
};

}  // namespace

const Family& family() {
  static const QwenImageFamily instance;
  return instance;
}

}  // namespace overpaint::qwen_image_21

// Z-Image, Turbo and base.
#include <nlohmann/json.hpp>

#include "families/flow/flow_family.h"
#include "families/z_image/transformer.h"

namespace overpaint::z_image {
namespace {

Dialect original_dialect() {
  return {.prefixes = {{"final_layer.", "all_final_layer.2-1."},
                       {"x_embedder.", "all_x_embedder.2-1."}},
          .parts = {{".attention.out.", ".attention.to_out.0."},
                    {".attention.q_norm.", ".attention.norm_q."},
                    {".attention.k_norm.", ".attention.norm_k."}},
          .fused = {{"attention.qkv", {"attention.to_q", "attention.to_k", "attention.to_v"}}}};
}

class ZImageFamily final : public flow::FlowFamily {
 public:
  ZImageFamily()
      : FlowFamily({.title = "Z-Image",
                    .pipeline_prefix = "ZImage",
                    .marker_tensors = {"cap_pad_token"},
                    .lora_fragments = {"_feed_forward_w", "_attention_to_q", "_attention_qkv"},
                    .dialect = original_dialect(),
                    .vae_label = flow::kFlux1Vae}) {}

  std::vector<PublishedModel> published_models() const override {
    const auto entry = [](const char* name, const char* title, int64_t bytes) {
      return PublishedModel{.name = name,
                            .title = title,
                            .licence = "Apache 2.0",
                            .bytes = bytes,
                            .devices = {Device::Cpu, Device::Cuda},
                            .memory = 12'300'000'000};
    };
    // Turbo's transformer is published in fp32.
    PublishedModel turbo = entry("Tongyi-MAI/Z-Image-Turbo", "Z-Image Turbo", 32'800'000'000);
    turbo.quantised = {
        {"leejet/Z-Image-Turbo-GGUF", "z_image_turbo-Q8_0.gguf", "Q8_0", 6'600'000'000},
        {"leejet/Z-Image-Turbo-GGUF", "z_image_turbo-Q4_K.gguf", "Q4_K", 4'000'000'000}};
    return {turbo, entry("Tongyi-MAI/Z-Image", "Z-Image", 20'500'000'000)};
  }

 private:
  std::shared_ptr<const flow::Transformer> read_transformer(const Config& config) const override {
    return std::make_shared<ZImageTransformer>(config);
  }

  Json infer_config(const WeightSource& weights) const override {
    const int width = weights.size("cap_embedder.1.weight", 0);
    return {{"dim", width},
            {"n_heads", width / weights.size("layers.0.attention.norm_q.weight", 0)},
            {"in_channels", weights.size("all_x_embedder.2-1.weight", 1) / 4},
            {"cap_feat_dim", weights.size("cap_embedder.1.weight", 1)},
            {"n_layers", weights.count_numbered("layers.")},
            {"n_refiner_layers", weights.count_numbered("noise_refiner.")}};
  }

  void configure(flow::FlowModel& model, LanguageEncoder& encoder,
                 const flow::Release& release) const override {
    encoder.readout.layers = {encoder.config.layers - 1};
    model.flow = release.scheduler.value_or(FlowMatching());
    if (!release.scheduler)
      model.flow.shift = [shift = release.is_distilled ? 3.0 : 6.0](double, int) { return shift; };
    model.flow.is_reversed = true;
    model.capabilities.guidance_offset = 1;
    model.capabilities.defaults.steps = release.is_distilled ? 8 : 50;
    model.capabilities.defaults.guidance = release.is_distilled ? 0 : 4;
  }
};

}  // namespace

const Family& family() {
  static const ZImageFamily instance;
  return instance;
}

}  // namespace overpaint::z_image

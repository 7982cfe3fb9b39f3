// FLUX.2 klein, 4B and 9B, distilled and base. It edits from references.
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "families/flow/flow_family.h"
#include "families/flux2_klein/transformer.h"
#include "media/resampling.h"

namespace overpaint::flux2_klein {
namespace {

Dialect original_dialect() {
  return {
      .prefixes = {{"img_in.", "x_embedder."},
                   {"txt_in.", "context_embedder."},
                   {"time_in.in_layer.", "time_guidance_embed.timestep_embedder.linear_1."},
                   {"time_in.out_layer.", "time_guidance_embed.timestep_embedder.linear_2."},
                   {"double_stream_modulation_img.lin.", "double_stream_modulation_img.linear."},
                   {"double_stream_modulation_txt.lin.", "double_stream_modulation_txt.linear."},
                   {"single_stream_modulation.lin.", "single_stream_modulation.linear."},
                   {"double_blocks.", "transformer_blocks."},
                   {"single_blocks.", "single_transformer_blocks."},
                   {"final_layer.linear.", "proj_out."}},
      .parts = {{".img_attn.qkv.", ".attn.to_qkv."},
                {".img_attn.proj.", ".attn.to_out.0."},
                {".img_attn.norm.query_norm.", ".attn.norm_q."},
                {".img_attn.norm.key_norm.", ".attn.norm_k."},
                {".img_mlp.0.", ".ff.linear_in."},
                {".img_mlp.2.", ".ff.linear_out."},
                {".txt_attn.qkv.", ".attn.to_added_qkv."},
                {".txt_attn.proj.", ".attn.to_add_out."},
                {".txt_attn.norm.query_norm.", ".attn.norm_added_q."},
                {".txt_attn.norm.key_norm.", ".attn.norm_added_k."},
                {".txt_mlp.0.", ".ff_context.linear_in."},
                {".txt_mlp.2.", ".ff_context.linear_out."},
                {".linear1.", ".attn.to_qkv_mlp_proj."},
                {".linear2.", ".attn.to_out."},
                {".norm.query_norm.", ".attn.norm_q."},
                {".norm.key_norm.", ".attn.norm_k."},
                {"_q.scale", "_q.weight"},
                {"_k.scale", "_k.weight"}},
      .fused = {{"to_qkv", {"to_q", "to_k", "to_v"}},
                {"to_added_qkv", {"add_q_proj", "add_k_proj", "add_v_proj"}},
                {"to_qkv_mlp_proj", {"to_q", "to_k", "to_v", "mlp_in"}, 3},
                // diffusers swaps the halves of the last modulation.
                {"norm_out.linear", {"norm_out.scale", "norm_out.shift"}},
                {"final_layer.adaLN_modulation.1", {"norm_out.shift", "norm_out.scale"}}}};
}

/// The makers fitted the logarithm of the shift at 10 and at 200 steps.
double empirical_shift(double tokens, int steps) {
  const double at_10 = 8.73809524e-5 * tokens + 1.89833333;
  const double at_200 = 1.6927e-4 * tokens + 0.45666666;
  return std::exp(tokens > 4300 ? at_200 : std::lerp(at_10, at_200, (steps - 10) / 190.0));
}

/// A reference is never enlarged. What does not fill a token is cropped off its edges.
Picture fit_reference(Picture picture, int side, int step) {
  const double scale =
      std::sqrt(static_cast<double>(side) * side / static_cast<double>(picture.size.area()));
  if (scale < 1) {
    const Size smaller{std::max(step, static_cast<int>(picture.size.width * scale)),
                       std::max(step, static_cast<int>(picture.size.height * scale))};
    picture = resize_lanczos(std::move(picture), smaller);
  }
  return crop_centre(picture,
                     {picture.size.width / step * step, picture.size.height / step * step});
}

class KleinFamily final : public flow::FlowFamily {
 public:
  KleinFamily()
      : FlowFamily(
            {.title = "FLUX.2 klein",
             .pipeline_prefix = "Flux2Klein",
             .marker_tensors = {"single_stream_modulation.lin.weight",
                                "single_stream_modulation.linear.weight"},
             .lora_fragments = {"double_blocks_", "single_blocks_", "single_transformer_blocks_",
                                "_ff_linear_in", "_attn_add_q_proj"},
             .dialect = original_dialect(),
             .vae_label = flow::kFlux2Vae,
             .is_usually_distilled = true}) {}

  std::unique_ptr<Model> seeded_model(const std::string& name) const override {
    if (name != "klein4b") return nullptr;
    const auto config = [&](const char* text) { return Config::parse(text, name); };
    const auto transformer = read_transformer(config(R"({"num_attention_heads": 24, "num_layers": 5,
        "num_single_layers": 20, "joint_attention_dim": 7680, "guidance_embeds": false})"));
    const flow::TextEncoder text{config(R"({"hidden_size": 2560, "intermediate_size": 9728,
        "num_hidden_layers": 36, "num_attention_heads": 32, "num_key_value_heads": 8,
        "rope_theta": 1e6})"),
                                 QwenTokenizer::built_in(),
                                 {}};
    const flow::Autoencoder vae{
        VaeConfig{.widths = {128, 256, 512, 512}, .latent_channels = 32, .patches = true},
        {.channels = 128, .size_factor = 16, .needs_vae = true},
        {}};
    flow::FlowModel model = assemble(transformer, {}, text, vae, {config("{}"), {}, name, true});
    model.weights["transformer"] = seeded_weights(model.transformer_weights(), 0);
    model.weights["vae"] = seeded_weights(vae.used_weights(), 0);
    return std::make_unique<flow::FlowModel>(std::move(model));
  }

  std::vector<PublishedModel> published_models() const override {
    const auto small = [](const char* name, const char* title) {
      return PublishedModel{.name = name,
                            .title = title,
                            .licence = "Apache 2.0",
                            .bytes = 16'000'000'000,
                            .devices = {Device::Cpu, Device::Cuda},
                            .memory = 7'800'000'000};
    };
    const auto large = [](const char* name, const char* title) {
      return PublishedModel{.name = name,
                            .title = title,
                            .licence = "FLUX Non-Commercial License",
                            .bytes = 34'700'000'000,
                            .devices = {Device::Cpu, Device::Cuda},
                            .restriction = "it may not be used commercially",
                            .memory = 18'200'000'000};
    };
    std::vector models{small("black-forest-labs/FLUX.2-klein-4B", "FLUX.2 klein 4B"),
                       small("black-forest-labs/FLUX.2-klein-base-4B", "FLUX.2 klein base 4B"),
                       large("black-forest-labs/FLUX.2-klein-9B", "FLUX.2 klein 9B"),
                       large("black-forest-labs/FLUX.2-klein-base-9B", "FLUX.2 klein base 9B")};
    models[0].quantised = {
        {"unsloth/FLUX.2-klein-4B-GGUF", "flux-2-klein-4b-Q8_0.gguf", "Q8_0", 4'300'000'000},
        {"unsloth/FLUX.2-klein-4B-GGUF", "flux-2-klein-4b-Q4_K_M.gguf", "Q4_K_M", 2'600'000'000}};
    models[2].quantised = {
        {"unsloth/FLUX.2-klein-9B-GGUF", "flux-2-klein-9b-Q8_0.gguf", "Q8_0", 10'000'000'000},
        {"unsloth/FLUX.2-klein-9B-GGUF", "flux-2-klein-9b-Q4_K_M.gguf", "Q4_K_M", 5'800'000'000}};
    return models;
  }

 private:
  std::shared_ptr<const flow::Transformer> read_transformer(const Config& config) const override {
    return std::make_shared<Flux2Transformer>(config);
  }

  Json infer_config(const WeightSource& weights) const override {
    const int width = weights.size("x_embedder.weight", 0);
    const int head_width = weights.size("transformer_blocks.0.attn.norm_q.weight", 0);
    // Half a channel more keeps the ratio from being rounded down to one channel fewer.
    const double hidden_width = weights.size("transformer_blocks.0.ff.linear_out.weight", 1) + 0.5;
    return {{"in_channels", weights.size("x_embedder.weight", 1)},
            {"joint_attention_dim", weights.size("context_embedder.weight", 1)},
            {"attention_head_dim", head_width},
            {"num_attention_heads", width / head_width},
            {"mlp_ratio", hidden_width / width},
            {"num_layers", weights.count_numbered("transformer_blocks.")},
            {"num_single_layers", weights.count_numbered("single_transformer_blocks.")},
            {"guidance_embeds", weights.has_prefix("guidance_in.") ||
                                    weights.has_prefix("time_guidance_embed.guidance_embedder.")}};
  }

  void configure(flow::FlowModel& model, LanguageEncoder& encoder,
                 const flow::Release& release) const override {
    encoder.readout.layers = {9, 18, 27};
    encoder.prompt_template.closing += "<think>\n\n</think>\n\n";
    encoder.prompt_template.max_tokens = kTextTokens;
    encoder.prompt_template.keeps_padding = true;
    model.flow = release.scheduler.value_or(FlowMatching());
    if (!release.scheduler || model.flow.has_dynamic_shift) model.flow.shift = empirical_shift;
    model.fit_reference = fit_reference;
    Capabilities& capabilities = model.capabilities;
    capabilities.inpaints_from_reference = true;
    capabilities.defaults.steps = release.is_distilled ? 4 : 50;
    capabilities.defaults.guidance = release.is_distilled ? 1 : 4;
    if (release.is_distilled) capabilities.features.erase(Feature::Guidance);
    if (contains(lower_case(release.name), "-kv") ||
        contains(release.index["_class_name"].text(""), "KV"))
      model.remarks.emplace_back(
          "Overpaint gives references to klein KV as to any klein, which is not how it was "
          "trained.");
  }
};

}  // namespace

const Family& family() {
  static const KleinFamily instance;
  return instance;
}

}  // namespace overpaint::flux2_klein

#include "families/flow/model.h"

#include <numeric>

#include "graph/graph_json.h"
#include "media/picture.h"
#include "models/language_encoder.h"
#include "weights/lora_file.h"

namespace overpaint::flow {

std::vector<NetworkSpec> FlowModel::networks() const {
  std::vector<NetworkSpec> specs;
  const auto add = [&](const char* name, const char* title, NetworkRole role, const char* folder,
                       std::function<Graph(const GraphShape&)> build) {
    specs.push_back({name, title, role,
                     weights.contains(folder) ? weights.at(folder) : WeightSource(),
                     fingerprints_.contains(name) ? fingerprints_.at(name) : "", smallest_shape(),
                     std::move(build)});
  };
  using enum NetworkRole;
  add("text_encoder", "text encoder", TextEncoder, "text_encoder",
      [encoder = language_encoder](const GraphShape& shape) { return encoder->graph(shape); });
  if (vision) {
    add("vision_encoder", "vision encoder", VisionEncoder, "vision_encoder",
        [config = *vision](const GraphShape& shape) {
          return vision_encoder_graph(
              config, shape.size.area() / VisionConfig::kPatchSide / VisionConfig::kPatchSide);
        });
  }
  add("transformer", "transformer", Denoiser, "transformer",
      [net = transformer, format = latent_format](const GraphShape& shape) {
        return net->graph(format.shape(shape.size, shape.batch), shape.tokens);
      });
  add("vae_encoder", "VAE encoder", VaeEncoder, "vae",
      [vae = autoencoder](const GraphShape& shape) { return vae->encoder_graph(shape.size); });
  add("vae_decoder", "VAE decoder", VaeDecoder, "vae",
      [vae = autoencoder](const GraphShape& shape) { return vae->decoder_graph(shape.size); });
  return specs;
}

Conditioning FlowModel::conditioning(const ConditioningInput& input) const {
  return transformer->conditioning(
      input.prompt, {1, input.tile.height / flow.token_side, input.tile.width / flow.token_side, 1},
      input.references);
}

Picture FlowModel::prepare_reference(Picture picture, int side) const {
  return fit_reference(std::move(picture), side, capabilities.size_step);
}

std::map<LoraTarget, LoraLayers> FlowModel::lora_layers(const LoraFile& lora) const {
  std::map<LoraTarget, Texts> aliases;
  for (const LoraLayer& layer : lora.layers) aliases[layer.target].push_back(layer.name);
  const Dialect language{{{"language_model.", ""}}};
  return {
      {LoraTarget::UNet,
       {"transformer", dialect.find_layers(aliases[LoraTarget::UNet], weights.at("transformer"))}},
      {LoraTarget::FirstText,
       {"text_encoder",
        language.find_layers(aliases[LoraTarget::FirstText], weights.at("text_encoder"))}}};
}

void FlowModel::describe_architecture() {
  latent_format = autoencoder->format;
  flow.token_side = latent_format.size_factor * transformer->patch_side;
  const PromptTemplate& form = language_encoder->prompt_template;
  capabilities.features.insert(
      {Feature::Prompt, Feature::LanguageModel, Feature::Lora, Feature::Vae, Feature::Repainting});
  if (fit_reference) capabilities.features.insert(Feature::References);
  capabilities.native_side = 1024;
  capabilities.size_step = std::lcm(capabilities.size_step, flow.token_side);
  capabilities.prompt_tokens = form.keeps_padding ? form.max_tokens : padded_length(1);
  capabilities.context_width = transformer->context_width;
  capabilities.overflows_fp16 = true;
  for (const NetworkSpec& spec : networks())
    fingerprints_[spec.name] = fingerprint(spec.build(spec.loading_shape));
}

std::vector<Weight> FlowModel::transformer_weights() const {
  const GraphShape shape = smallest_shape();
  return transformer->graph(latent_format.shape(shape.size, 1), shape.tokens).weights();
}

/// A layer with only a few rows would have its weights packed for another kernel.
GraphShape FlowModel::smallest_shape() const {
  const int side = 8 * capabilities.size_step;
  return {.size = {side, side}, .tokens = capabilities.prompt_tokens};
}

}  // namespace overpaint::flow

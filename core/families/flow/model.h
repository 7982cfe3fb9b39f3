#pragma once

#include "families/flow/autoencoder.h"
#include "families/flow/transformer.h"
#include "models/model.h"
#include "nets/vision_encoder.h"
#include "sampling/flow_matching.h"
#include "weights/renaming.h"

namespace overpaint::flow {

/// A flow-matching transformer with a language model and a VAE.
class FlowModel final : public Model {
 public:
  std::unique_ptr<Model> clone() const override { return std::make_unique<FlowModel>(*this); }
  std::vector<NetworkSpec> networks() const override;
  const NoiseProcess& noise_process() const override { return flow; }
  EncodedPrompt encode_prompt(const PromptInput& prompt, std::span<const ManagedNetwork> encoders,
                              const JobContext& job) const override;
  Conditioning conditioning(const ConditioningInput& input) const override;
  Picture prepare_reference(Picture picture, int side) const override;
  std::map<LoraTarget, LoraLayers> lora_layers(const LoraFile& lora) const override;

  /// Fills in the capabilities and the fingerprints, once the members below are set.
  void describe_architecture();
  std::vector<Weight> transformer_weights() const;

  std::shared_ptr<const Transformer> transformer;
  /// Its weights have been moved to Model::weights.
  std::shared_ptr<const Autoencoder> autoencoder;
  /// Set if the text encoder looks at the references.
  std::optional<VisionConfig> vision;
  FlowMatching flow;
  Dialect dialect;
  /// With Feature::References: how a picture is brought to about `side` squared, in whole `step`s.
  Picture (*fit_reference)(Picture picture, int side, int step) = nullptr;

 private:
  GraphShape smallest_shape() const;

  std::map<std::string, std::string> fingerprints_;
};

}  // namespace overpaint::flow

#pragma once

#include "families/stable_diffusion/architecture.h"
#include "models/model.h"

namespace overpaint::stable_diffusion {

/// SD 1.x, SD 2.x, SDXL, its refiner or the x4 upscaler: CLIP, a UNet and a KL autoencoder.
class StableDiffusion final : public Model {
 public:
  std::unique_ptr<Model> clone() const override { return std::make_unique<StableDiffusion>(*this); }
  std::vector<NetworkSpec> networks() const override;
  const NoiseProcess& noise_process() const override { return diffusion; }

  EncodedPrompt encode_prompt(const PromptInput& prompt, std::span<const ManagedNetwork> encoders,
                              const JobContext& job) const override;
  Conditioning conditioning(const ConditioningInput& input) const override;
  std::map<LoraTarget, LoraLayers> lora_layers(const LoraFile& lora) const override;
  ControlNet open_control(const Location& location) const override;
  IpAdapter open_ip_adapter(const WeightSource& file) const override;
  std::optional<std::string> why_unfit(const Embedding& embedding) const override;
  void export_to(const fs::path& folder, const Request& request, Observer& observer) const override;

  /// Appends the architecture's next text encoder.
  void add_text_encoder(Tokenizer tokenizer, std::vector<Trigger> added_tokens,
                        WeightSource source);
  /// Fills in what follows from `architecture`: the family's name, the latent format, the
  /// capabilities but for the defaults, and the fingerprints.
  void describe_architecture();

  Architecture architecture;
  DiscreteDiffusion diffusion;
  /// True when a missing negative prompt means zeros, and not the empty prompt's encoding.
  bool zero_missing_negative = false;
  /// True when the checkpoint's layout shows it to be SD-Turbo.
  bool is_turbo = false;

 private:
  std::string unet_fingerprint_;
  std::string vae_fingerprint_;
};

}  // namespace overpaint::stable_diffusion

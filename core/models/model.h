#pragma once

#include <span>

#include "models/capabilities.h"
#include "models/clip_encoder.h"
#include "models/latent_format.h"
#include "models/scheduler_config.h"
#include "protocol/observer.h"
#include "runtime/network_spec.h"
#include "weights/lora_file.h"

namespace overpaint {

class ManagedNetwork;
class LanguageEncoder;
struct Conditioning;
struct ControlNet;
struct IpAdapter;
struct Location;
struct ConditioningInput;
struct Embedding;
struct EncodedPrompt;
struct JobContext;
struct Picture;
struct PromptInput;

/// The layers of one network that a LoRA can change.
struct LoraLayers {
  /// A key of Model::weights.
  std::string network;
  /// Maps each spelling that LoraLayer::name may have to the layer's name in the network or,
  /// for a fused layer, to the names of its parts.
  std::map<std::string, Texts> by_alias = {};
};

/// A model whose files have been found and checked. No weights are in memory yet. Each family
/// derives from this, fills in the members, and overrides the methods that its features call for.
class Model {
 public:
  virtual ~Model() = default;
  virtual std::unique_ptr<Model> clone() const = 0;

  /// The denoiser takes "latents", "timestep" and the `conditioning`, and returns "prediction".
  /// A VAE encoder turns "pixels" into the posterior's moments, and its decoder takes "latents".
  virtual std::vector<NetworkSpec> networks() const = 0;
  virtual const NoiseProcess& noise_process() const = 0;

  /// For Feature::Prompt. `encoders` are the model's text and vision encoders, in the order of
  /// `networks`.
  virtual EncodedPrompt encode_prompt(const PromptInput& prompt,
                                      std::span<const ManagedNetwork> encoders,
                                      const JobContext& job) const;
  /// The denoiser's inputs that stay the same at every step, for one picture and one prompt.
  virtual Conditioning conditioning(const ConditioningInput& input) const;
  /// For Feature::References: scales and crops a picture to about `side` squared.
  virtual Picture prepare_reference(Picture picture, int side) const;

  /// For Feature::Lora. Throws InputError if the LoRA is for another kind of model.
  virtual std::map<LoraTarget, LoraLayers> lora_layers(const LoraFile&) const { return {}; }
  /// For Feature::Control. Both throw InputError if the files are for another kind of model.
  virtual ControlNet open_control(const Location& location) const;
  virtual IpAdapter open_ip_adapter(const WeightSource& file) const;
  /// For Feature::ClipText: why the model cannot take a textual inversion, or nullopt.
  virtual std::optional<std::string> why_unfit(const Embedding& embedding) const;
  /// Saves the model as a diffusers folder. The default throws InputError.
  virtual void export_to(const fs::path& folder, const Request& request, Observer& observer) const;

  bool files_are_unchanged() const;
  bool has_vae() const;
  /// Throws InputError if the model needs a VAE and its files have none.
  void require_vae() const;

  /// The name that users see, such as "SDXL". No code outside the family may depend on it.
  std::string family;
  Capabilities capabilities;
  LatentFormat latent_format;
  /// The weights, by diffusers' folder name, such as "unet". LoRAs and overlays change them.
  std::map<std::string, WeightSource> weights;
  /// Empty for a model whose text encoders are not CLIP.
  std::vector<ClipEncoder> clip_encoders;
  /// Set with Feature::LanguageModel.
  std::shared_ptr<const LanguageEncoder> language_encoder;

  /// What the model's makers want every user to be told.
  std::string description;
  /// How the family and the prediction type were found, such as "the v_pred marker".
  std::string family_basis;
  std::string prediction_basis;
  /// Notices on what was ignored in the model's files, or replaced by overlays.
  Texts remarks;
  SchedulerNotes scheduler_notes;
};

}  // namespace overpaint

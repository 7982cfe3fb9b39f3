#pragma once

#include "base/json.h"
#include "families/flow/companions.h"
#include "families/flow/model.h"
#include "models/family.h"
#include "models/language_encoder.h"

namespace overpaint::flow {

/// What a model's files say about how it is sampled.
struct Release {
  /// A folder's model_index.json. A lone file has an empty object, and no scheduler.
  Config index;
  std::optional<FlowMatching> scheduler;
  /// The name of the file or the folder.
  std::string name;
  bool is_distilled = false;
};

/// The facts that tell one family of flow models from the others.
struct FlowTraits {
  std::string title;
  /// The start of the names of its pipelines in diffusers.
  std::string pipeline_prefix;
  /// A tensor that only this family's transformers have, in each naming.
  Texts marker_tensors;
  /// Fragments of layers' names that only this family's LoRAs have, with underscores for dots.
  Texts lora_fragments;
  Dialect dialect;
  const char* vae_label;
  /// True if the text encoder is Qwen3-VL, and false if it is Qwen3.
  bool has_vision_language_model = false;
  /// What a lone file is taken for when its name does not say. A folder is then base, as in
  /// diffusers.
  bool is_usually_distilled = false;
};

/// Opens a flow model from a diffusers folder, from three lone files or from an all-in-one file. A
/// family derives from this, and describes its transformer.
class FlowFamily : public Family {
 public:
  explicit FlowFamily(FlowTraits traits) : traits_(std::move(traits)) {}

  std::string title() const final { return traits_.title; }
  bool owns_folder(const Config& model_index) const final;
  Identity identify_folder(ModelFiles& files) const final;
  std::unique_ptr<Model> open_folder(ModelFiles& files, const Request& request,
                                     Observer& observer) const final;
  std::optional<Identity> identify_file(const WeightSource& file) const final;
  std::unique_ptr<Model> open_file(const WeightSource& file, const fs::path& path,
                                   const Request& request, Observer& observer) const final;

 protected:
  /// Reads the transformer's config.json.
  virtual std::shared_ptr<const Transformer> read_transformer(const Config& config) const = 0;
  /// The config.json that a lone transformer would have. It holds only what the shapes show.
  virtual Json infer_config(const WeightSource& transformer) const = 0;
  /// Sets the prompt's template and readout, the schedule, the defaults and the optional features.
  virtual void configure(FlowModel& model, LanguageEncoder& encoder,
                         const Release& release) const = 0;
  /// Gives a transformer's tensors the names and the shapes that its graph uses.
  virtual WeightSource standardise(WeightSource transformer) const {
    return traits_.dialect.standardise(std::move(transformer));
  }

  /// Puts the networks together, without checking their weights.
  FlowModel assemble(std::shared_ptr<const Transformer> transformer, WeightSource weights,
                     TextEncoder text, Autoencoder vae, const Release& release) const;

 private:
  std::shared_ptr<const Transformer> transformer_of(const WeightSource& weights) const;
  Companion text_companion(const Transformer& transformer) const;
  Companion vae_companion() const { return {FileKind::Vae, traits_.vae_label}; }
  /// Returns the release, and how its variant was decided.
  std::pair<Release, std::string> release_of(const Config& index, const Request& request) const;
  std::unique_ptr<Model> finish(FlowModel model, const Request& request, Observer& observer) const;

  FlowTraits traits_;
};

}  // namespace overpaint::flow

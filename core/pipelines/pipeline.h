#pragma once

#include <nlohmann/json.hpp>

#include "models/adapter.h"
#include "pipelines/controls/open_controls.h"
#include "pipelines/enlarger.h"
#include "pipelines/loaded_model.h"
#include "text/prompt.h"
#include "weights/embedding.h"

namespace overpaint {

/// Every model and file that a request names, opened and checked, and its parsed prompts. Opening
/// a pipeline changes nothing that is in memory, so a bad file never costs the loaded model.
struct Pipeline {
  /// The model with its LoRAs applied.
  LoadedModel base;
  std::optional<LoadedModel> refiner = {};
  std::optional<Adapter> interposer = {};
  std::optional<Enlarger> upscaler = {};
  std::optional<Enlarger> hires_upscaler = {};
  std::optional<ManagedNetwork> preview_decoder = {};
  std::vector<Embedding> embeddings = {};
  Prompt prompt = {};
  Prompt negative = {};
  /// Set if a second pass has prompts of its own.
  std::optional<Prompt> hires_prompt = {};
  std::optional<Prompt> hires_negative = {};
  OpenControls controls = {};
  /// Each region's own prompt, followed by the request's.
  std::vector<Prompt> region_prompts = {};

  /// The base, and then the refiner if there is one.
  std::vector<const LoadedModel*> models() const;
  std::vector<ManagedNetwork> networks() const;
  /// The upscalers that are networks.
  std::vector<const Upscaler*> upscalers() const;
  /// True for the name of a network that a pipeline has only with some settings or files.
  static bool is_optional_network(const std::string& name);
};

/// Opens pipelines, and reuses the last one's models until their settings or files change.
class PipelineLoader {
 public:
  explicit PipelineLoader(Runtime& runtime) : runtime_(runtime) {}

  Pipeline open(Request request, Observer& observer);

 private:
  struct CachedModel {
    /// The settings of Scope::Model, and the model's commit if it is from the hub.
    std::pair<Json, std::string> key;
    std::shared_ptr<const Model> model;
  };

  /// A LoRA's name, its file's version, its two weights and its rank limit.
  using LoraKey = std::tuple<std::string, size_t, double, double, std::optional<int>>;

  /// Opens the model again if its settings or files have changed, and returns true if it did.
  static bool refresh(CachedModel& cached, const Request& request, Observer& observer);
  /// Adds the embeddings that the LoRAs bring to `bundled`.
  std::shared_ptr<const Model> with_loras(const std::vector<LoraChoice>& choices,
                                          std::vector<Embedding>& bundled, Observer& observer);
  void open_refiner(Pipeline& pipeline, const Request& request, const Targets& targets,
                    Observer& observer);

  Runtime& runtime_;
  CachedModel base_;
  CachedModel refiner_;
  /// The base model with the LoRAs of `lora_keys_`.
  std::shared_ptr<const Model> patched_;
  std::vector<LoraKey> lora_keys_;
};

}  // namespace overpaint

#pragma once

#include "models/prompt_encoding.h"
#include "pipelines/controls/control_inputs.h"
#include "pipelines/pipeline.h"

namespace overpaint {

/// Turns a request's prompts into one model's conditioning, and caches the latest encodings.
class Conditioner {
 public:
  /// One entry for each run of the denoiser in a step. With guidance the negative prompt comes
  /// first: in the same batch if all prompts have one length, and otherwise in a run of its own.
  std::vector<Conditioning> condition(const LoadedModel& model, const Pipeline& pipeline,
                                      const ResolvedRequest& request, const JobContext& job,
                                      std::span<const Reference> references = {},
                                      const ControlInputs& controls = {});

 private:
  /// All that an encoding depends on.
  struct Key {
    std::vector<Phrase> phrases;
    PromptOptions options;
    bool is_missing = false;
    std::string family;
    std::vector<Target> targets = {};
    /// The versions of the encoders' weights, of the embeddings and of the references.
    std::vector<size_t> versions = {};

    bool operator==(const Key&) const = default;
  };

  struct Cached {
    std::optional<Key> key;
    EncodedPrompt encoded;
  };

  static const EncodedPrompt& encode(Cached& cached, const PromptInput& prompt,
                                     const LoadedModel& model, const JobContext& job);

  Cached prompt_;
  Cached negative_;
  std::vector<Cached> regions_;
};

}  // namespace overpaint

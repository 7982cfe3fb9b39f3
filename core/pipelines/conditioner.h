#pragma once

#include "models/prompt_encoding.h"
#include "pipelines/controls/control_inputs.h"
#include "pipelines/job_cache.h"
#include "pipelines/pipeline.h"

namespace overpaint {

/// The denoiser's conditioning at each step, which a prompt's edits change.
struct PromptSchedule {
  /// One entry for each run of the denoiser in a step. With guidance the negative prompt comes
  /// first: in the same batch if all prompts have one length, and otherwise in a run of its own.
  using Passes = std::vector<Conditioning>;

  std::vector<Passes> variants;
  /// The index of each step's variant.
  std::vector<size_t> by_step;

  /// For step `index` of the last `count` steps.
  const Passes& at(size_t index, size_t count) const {
    return variants[by_step[by_step.size() - count + index]];
  }
};

/// Turns a request's prompts into one model's conditioning, and caches the latest encodings.
class Conditioner {
 public:
  void start_job() { encodings_.start_job(); }
  PromptSchedule condition(const LoadedModel& model, const Pipeline& pipeline,
                           const ResolvedRequest& request, const JobContext& job,
                           std::span<const Reference> references = {},
                           const ControlInputs& controls = {});

 private:
  /// All that an encoding depends on.
  struct Key {
    std::vector<Phrase> phrases;
    PromptOptions options;
    bool is_negative = false;
    bool is_missing = false;
    std::string family;
    std::vector<Target> targets = {};
    /// The versions of the encoders' weights, of the embeddings and of the references.
    std::vector<size_t> versions = {};

    bool operator==(const Key&) const = default;
  };

  const EncodedPrompt& encode(const PromptInput& prompt, const LoadedModel& model,
                              const JobContext& job);

  JobCache<Key, EncodedPrompt> encodings_;
};

}  // namespace overpaint

#include "pipelines/conditioner.h"

#include <ATen/ops/cat.h>

#include "pipelines/model_denoiser.h"
#include "runtime/recovery.h"

namespace overpaint {

std::vector<Conditioning> Conditioner::condition(const LoadedModel& model, const Pipeline& pipeline,
                                                 const ResolvedRequest& request,
                                                 const JobContext& job,
                                                 std::span<const Reference> references) {
  const bool sees_references = !model.networks(NetworkRole::VisionEncoder).empty();
  const Size tile = denoiser_tile(request.size, request.tile, model.model());
  const auto conditioning_of = [&](Cached& cached, const Prompt& prompt, bool is_negative) {
    const bool is_missing = is_negative && !request.has_negative_prompt;
    const EncodedPrompt& encoded =
        encode(cached,
               {prompt.phrases, pipeline.embeddings, request.prompt, is_negative, is_missing,
                references.first(sees_references ? references.size() : 0)},
               model, job);
    for (const std::string& notice : encoded.notices) job.observer.notice(notice);
    Conditioning pass =
        model.model().conditioning({encoded, is_negative, request, tile, references});
    for (auto& [name, tensor] : pass.inputs) tensor = tensor.repeat({request.batch, 1, 1, 1});
    pass.batch = request.batch;
    return pass;
  };

  const bool is_guided = model.capabilities().uses_negative_prompt(request.guidance);
  Conditioning positive;
  Conditioning negative;
  // If either prompt overflows, both are encoded again, so that they have one precision.
  retry_wider(model.prompt_encoders(), job, [&] {
    positive = conditioning_of(prompt_, pipeline.prompt, false);
    if (is_guided) negative = conditioning_of(negative_, pipeline.negative, true);
  });
  if (!is_guided) return {positive};
  if (negative.tokens != positive.tokens) return {negative, positive};
  for (auto& [name, tensor] : positive.inputs) tensor = at::cat({negative.inputs.at(name), tensor});
  positive.batch *= 2;
  return {positive};
}

const EncodedPrompt& Conditioner::encode(Cached& cached, const PromptInput& prompt,
                                         const LoadedModel& model, const JobContext& job) {
  const std::vector<ManagedNetwork> encoders = model.prompt_encoders();
  Key key{prompt.phrases, prompt.options, prompt.is_missing, model.model().family};
  for (const ManagedNetwork& encoder : encoders) {
    key.targets.push_back(encoder.target());
    key.versions.push_back(encoder.spec().weights.version());
  }
  for (const Embedding& embedding : prompt.embeddings)
    key.versions.push_back(embedding.matrices.front().version);
  for (const Reference& reference : prompt.references) key.versions.push_back(reference.version);
  if (key != cached.key) cached = {key, model.model().encode_prompt(prompt, encoders, job)};
  return cached.encoded;
}

}  // namespace overpaint

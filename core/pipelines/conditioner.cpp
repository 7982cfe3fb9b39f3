#include "pipelines/conditioner.h"

#include <ATen/ops/cat.h>

#include "pipelines/model_denoiser.h"
#include "runtime/recovery.h"

namespace overpaint {

std::vector<Conditioning> Conditioner::condition(const LoadedModel& model, const Pipeline& pipeline,
                                                 const ResolvedRequest& request,
                                                 const JobContext& job,
                                                 std::span<const Reference> references,
                                                 const ControlInputs& controls) {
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
    pass.extras = controls.extras;
    for (const ControlInputs::PicturePrompt& picture : controls.pictures) {
      const Tensors& own = is_negative ? picture.negative : picture.positive;
      pass.inputs.insert(own.begin(), own.end());
    }
    for (auto& [name, tensor] : pass.inputs) tensor = tensor.repeat({request.batch, 1, 1, 1});
    pass.batch = request.batch;
    return pass;
  };
  const auto add_region = [](Conditioning& pass, const Conditioning& region) {
    pass.inputs[str("region.", pass.extras.region_tokens.size())] = region.inputs.at("context");
    pass.extras.region_tokens.push_back(region.tokens);
  };
  regions_.resize(controls.region_masks.empty() ? 0 : pipeline.region_prompts.size());

  const bool is_guided = model.capabilities().uses_negative_prompt(request.guidance);
  Conditioning positive;
  Conditioning negative;
  // If either prompt overflows, both are encoded again, so that they have one precision.
  retry_wider(model.prompt_encoders(), job, [&] {
    positive = conditioning_of(prompt_, pipeline.prompt, false);
    for (size_t index = 0; index < regions_.size(); ++index)
      add_region(positive, conditioning_of(regions_[index], pipeline.region_prompts[index], false));
    if (is_guided) negative = conditioning_of(negative_, pipeline.negative, true);
  });
  if (!is_guided) return {positive};
  const auto is_as_long = [&](int tokens) { return tokens == negative.tokens; };
  if (!is_as_long(positive.tokens) ||
      !std::ranges::all_of(positive.extras.region_tokens, is_as_long))
    return {negative, positive};
  // The negative prompt is the same in every region.
  while (negative.extras != positive.extras) add_region(negative, Conditioning(negative));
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

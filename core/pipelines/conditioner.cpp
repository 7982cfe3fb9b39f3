#include "pipelines/conditioner.h"

#include <ATen/ops/cat.h>

#include "pipelines/model_denoiser.h"
#include "runtime/recovery.h"

namespace overpaint {

namespace {

using Phrases = std::vector<Phrase>;

/// The prompts as they read at one step.
struct StepPrompts {
  Phrases prompt;
  Phrases negative;
  std::vector<Phrases> regions = {};

  bool operator==(const StepPrompts&) const = default;
};

StepPrompts prompts_at(int index, const Pipeline& pipeline, const ResolvedRequest& request,
                       bool has_regions) {
  // A1111 compares its count from 0 with steps that are counted from 1, so it switches one step
  // late.
  const PromptStep step{request.profile == Profile::A1111 ? std::max(index, 1) : index + 1,
                        request.prompt_steps(), request.earlier_steps};
  const auto phrases = [&](const Prompt& first, const std::optional<Prompt>& second) {
    return (request.is_second_pass() && second ? *second : first).phrases_at(step);
  };
  StepPrompts prompts{phrases(pipeline.prompt, pipeline.hires_prompt),
                      phrases(pipeline.negative, pipeline.hires_negative)};
  for (const Prompt& region : pipeline.region_prompts) {
    if (has_regions) prompts.regions.push_back(region.phrases_at(step));
  }
  return prompts;
}

void add_region(Conditioning& pass, const Conditioning& region) {
  pass.inputs[str("region.", pass.extras.region_tokens.size())] = region.inputs.at("context");
  pass.extras.region_tokens.push_back(region.tokens);
}

PromptSchedule::Passes guided_passes(Conditioning negative, Conditioning positive) {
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

}  // namespace

PromptSchedule Conditioner::condition(const LoadedModel& model, const Pipeline& pipeline,
                                      const ResolvedRequest& request, const JobContext& job,
                                      std::span<const Reference> references,
                                      const ControlInputs& controls) {
  const bool sees_references = !model.networks(NetworkRole::VisionEncoder).empty();
  const Size tile = denoiser_tile(request.size, request.tile, model.model());
  const auto conditioning_of = [&](const Phrases& phrases, bool is_negative) {
    const bool is_missing = is_negative && !request.has_negative_prompt;
    const EncodedPrompt& encoded =
        encode({phrases, pipeline.embeddings, request.prompt, is_negative, is_missing,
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

  PromptSchedule schedule;
  std::vector<StepPrompts> variants;
  for (int index = 0; index < std::ssize(request.schedule.steps); ++index) {
    StepPrompts prompts = prompts_at(index, pipeline, request, !controls.region_masks.empty());
    schedule.by_step.push_back(std::ranges::find(variants, prompts) - variants.begin());
    if (schedule.by_step.back() == variants.size()) variants.push_back(std::move(prompts));
  }
  constexpr size_t kMaxVariants = 200;
  if (variants.size() > kMaxVariants)
    throw InputError("The edits make ", variants.size(), " different prompts, over the limit of ",
                     kMaxVariants, ".");

  // If any prompt overflows, all are encoded again, so that they have one precision.
  retry_wider(model.prompt_encoders(), job, [&] {
    schedule.variants.clear();
    for (const StepPrompts& prompts : variants) {
      Conditioning positive = conditioning_of(prompts.prompt, false);
      for (const Phrases& region : prompts.regions)
        add_region(positive, conditioning_of(region, false));
      schedule.variants.push_back(
          model.capabilities().uses_negative_prompt(request.guidance)
              ? guided_passes(conditioning_of(prompts.negative, true), positive)
              : PromptSchedule::Passes{positive});
    }
  });
  return schedule;
}

const EncodedPrompt& Conditioner::encode(const PromptInput& prompt, const LoadedModel& model,
                                         const JobContext& job) {
  const std::vector<ManagedNetwork> encoders = model.prompt_encoders();
  Key key{prompt.phrases, prompt.options, prompt.is_negative, prompt.is_missing,
          model.model().family};
  for (const ManagedNetwork& encoder : encoders) {
    key.targets.push_back(encoder.target());
    key.versions.push_back(encoder.spec().weights.version());
  }
  for (const Embedding& embedding : prompt.embeddings)
    key.versions.push_back(embedding.matrices.front().version);
  for (const Reference& reference : prompt.references) key.versions.push_back(reference.version);
  return encodings_.get(key, [&] { return model.model().encode_prompt(prompt, encoders, job); });
}

}  // namespace overpaint

// How Stable Diffusion turns prompts into the inputs of its UNet.
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <iomanip>

#include "base/strings.h"
#include "families/stable_diffusion/model.h"
#include "models/prompt_encoding.h"
#include "runtime/recovery.h"
#include "text/chunks.h"

namespace overpaint::stable_diffusion {
namespace {

/// SDXL's original size and crop, and then the target size or the refiner's aesthetic score.
at::Tensor time_ids(Variant variant, Size size, bool negative) {
  const auto height = static_cast<float>(size.height);
  const auto width = static_cast<float>(size.width);
  const at::Tensor numbers = variant == Variant::SdxlRefiner
                                 ? at::tensor({height, width, 0.F, 0.F, negative ? 2.5F : 6.F})
                                 : at::tensor({height, width, 0.F, 0.F, height, width});
  return numbers.view({1, 1, 1, -1});
}

/// The textual inversions for one text encoder. Token id -n stands for row n of `vectors`.
struct TextualInversions {
  std::vector<Trigger> triggers;
  at::Tensor vectors;

  TextualInversions(const std::vector<Embedding>& embeddings, const ClipEncoder& encoder,
                    bool is_last) {
    vectors = at::zeros({1, encoder.config.width});
    for (const Embedding& embedding : embeddings) {
      const StoredTensor& matrix = is_last ? embedding.matrices.back() : embedding.matrices.front();
      if (matrix.shape[1] != vectors.size(1)) continue;
      std::vector<int> ids(matrix.shape[0]);
      for (auto next = static_cast<int>(vectors.size(0)); int& id : ids) id = -next++;
      vectors = at::cat({vectors, matrix.read().reshape(matrix.shape)});
      for (const std::string& word : embedding.triggers) {
        triggers.push_back({word, ids});
        triggers.push_back({kEmbeddingMark + word, ids});
      }
    }
    std::ranges::copy(encoder.added_tokens, std::back_inserter(triggers));
  }

  Tensors inputs_for(const TokenWindow& window) const {
    const at::Tensor ids = at::tensor(window.ids);
    const at::Tensor own = vectors.index_select(0, ids.neg().clamp_min(0));
    return {{"ids", ids.view({1, 1, -1, 1})},
            {"vectors", own.view({1, 1, -1, vectors.size(1)})},
            {"end", at::full({1, 1, 1, 1}, window.end_position)}};
  }
};

/// Scales each token's states by its weight.
at::Tensor weighted(const at::Tensor& states, std::vector<double> weights) {
  if (std::ranges::count(weights, 1.0) == std::ssize(weights)) return states;
  weights.insert(weights.begin(), 1);
  weights.resize(states.size(2), 1);
  return states.mul(at::tensor(weights).to(at::kFloat).unsqueeze(1));
}

/// What A1111's "original" emphasis multiplies a chunk by, to restore its mean. Where the states
/// average nearly zero, as SDXL's may, this can be any number at all.
double mean_restoring_factor(const at::Tensor& states, const at::Tensor& scaled) {
  const auto mean = scaled.mean().item<double>();
  return mean == 0 ? 1 : states.mean().item<double>() / mean;
}

/// One text encoder's states for all the chunks of a prompt.
struct ClipStates {
  at::Tensor states = {};
  at::Tensor pooled = {};
  int dropped_tokens = 0;
  /// What the "original" emphasis multiplied a chunk by, if that was far from 1.
  std::optional<double> extreme_factor = {};
};

ClipStates run_clip(const PromptInput& prompt, const ClipEncoder& encoder, bool is_last,
                    const ManagedNetwork& network, const JobContext& job) {
  const TextualInversions inversions(prompt.embeddings, encoder, is_last);
  const int positions = encoder.config.positions;
  const std::vector<Chunk> chunks =
      prompt.options.syntax == PromptSyntax::Plain
          ? std::vector{plain_chunk(prompt.phrases[0].text, encoder.tokenizer, inversions.triggers)}
          : cut_into_chunks(prompt.phrases, encoder.tokenizer, inversions.triggers, positions - 2);

  ClipStates result;
  until_it_fits(network, job, [&] {
    const Lease clip = network.bind({.variant = prompt.options.clip_skip}, job);
    const StageMeter meter(job.stages, "text");
    job.observer.progress({"text"});
    std::vector<at::Tensor> by_chunk;
    for (const Chunk& chunk : chunks) {
      const TokenWindow window = encoder.tokenizer.window(chunk.ids, positions);
      Tensors outputs = clip->run(inversions.inputs_for(window), job.stop());
      if (by_chunk.empty()) result.pooled = outputs["pooled"];
      at::Tensor states = weighted(outputs["states"], chunk.weights);
      if (prompt.options.emphasis == Emphasis::Original) {
        const double factor = mean_restoring_factor(outputs["states"], states);
        if (factor < 0.5 || factor > 2) result.extreme_factor = factor;
        states = states.mul(factor);
      }
      by_chunk.push_back(states);
      result.dropped_tokens = std::max(result.dropped_tokens, window.dropped);
    }
    result.states = at::cat(by_chunk, 2);
  });
  require_finite(result.states, "text encoder");
  return result;
}

}  // namespace

EncodedPrompt StableDiffusion::encode_prompt(const PromptInput& prompt,
                                             std::span<const ManagedNetwork> encoders,
                                             const JobContext& job) const {
  if (prompt.is_missing && zero_missing_negative) {
    const int tokens = capabilities.prompt_tokens;
    return {{{"context", at::zeros({1, 1, tokens, capabilities.context_width})},
             {"pooled", at::zeros({1, 1, 1, clip_encoders.back().config.projection_width})}},
            tokens};
  }
  std::vector<at::Tensor> by_encoder;
  ClipStates all;
  for (size_t index = 0; index < encoders.size(); ++index) {
    const ClipStates own =
        run_clip(prompt, clip_encoders[index], index + 1 == encoders.size(), encoders[index], job);
    by_encoder.push_back(own.states);
    all.pooled = own.pooled;
    all.dropped_tokens = std::max(all.dropped_tokens, own.dropped_tokens);
    if (own.extreme_factor) all.extreme_factor = own.extreme_factor;
  }
  const at::Tensor context = at::cat(by_encoder, -1);
  EncodedPrompt encoded{{{"context", context}}, static_cast<int>(context.size(2))};
  if (architecture.is_xl()) encoded.tensors["pooled"] = all.pooled;

  const char* subject = prompt.is_negative ? "negative prompt" : "prompt";
  if (all.dropped_tokens > 0) {
    encoded.notices.push_back(str("The ", subject, " is too long, so its last ", all.dropped_tokens,
                                  " tokens are left out."));
  }
  if (all.extreme_factor) {
    encoded.notices.push_back(str("The original emphasis multiplies the whole ", subject, " by ",
                                  std::setprecision(3), *all.extreme_factor,
                                  " to restore its mean: set emphasis to no_norm to avoid that."));
  }
  return encoded;
}

Conditioning StableDiffusion::conditioning(const ConditioningInput& input) const {
  const ResolvedRequest& request = input.request;
  Tensors inputs = input.prompt.tensors;
  if (architecture.is_xl())
    inputs["sizes"] = time_ids(architecture.variant, request.size, input.is_negative);
  if (architecture.upscales()) {
    const at::Tensor table = weights.at("unet").read(noise_level_table(architecture.unet));
    inputs["noise_level"] = table[request.noise_level].view({1, 1, 1, -1});
  }
  if (capabilities.embeds_guidance)
    inputs["guidance"] = at::full({1, 1, 1, 1}, (request.guidance - 1) * 1000);
  return {inputs, 1, input.prompt.tokens};
}

}  // namespace overpaint::stable_diffusion

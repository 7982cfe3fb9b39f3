// How a flow model turns a prompt, and the references that it names, into states.
#include <ATen/ops/tensor.h>
#include <ATen/ops/upsample_bilinear2d.h>

#include "base/strings.h"
#include "families/flow/model.h"
#include "models/language_encoder.h"
#include "models/rotary.h"
#include "runtime/recovery.h"

namespace overpaint::flow {
namespace {

/// Reorders [height, width, values] of patches so that the four of each token follow each other.
at::Tensor in_token_order(const at::Tensor& patches) {
  const int64_t height = patches.size(0);
  const int64_t width = patches.size(1);
  return patches.reshape({height / 2, 2, width / 2, 2, -1})
      .transpose(1, 2)
      .reshape({1, 1, height * width, -1});
}

Tensors vision_inputs(const at::Tensor& pixels, const VisionConfig& config,
                      const WeightSource& weights) {
  constexpr int kSide = VisionConfig::kPatchSide;
  constexpr double kTheta = 10000;
  const int64_t height = pixels.size(1) / kSide;
  const int64_t width = pixels.size(2) / kSide;
  // A patch is (channel, frame, y, x), and a still picture is two equal frames.
  const at::Tensor patches = pixels.reshape({height, kSide, width, kSide, 3, 1})
                                 .permute({0, 2, 4, 5, 1, 3})
                                 .repeat({1, 1, 1, 2, 1, 1});
  const at::Tensor table = weights.read(config.position_table())
                               .t()
                               .reshape({1, -1, config.table_side, config.table_side});
  const int axis_width = config.width / config.heads / 2;
  Positions positions({axis_width, axis_width}, kTheta);
  for (int64_t index = 0; index < height * width; ++index)
    positions.add({index / width, index % width});
  return {
      {"patches", in_token_order(patches)},
      {"position_embeddings",
       in_token_order(at::upsample_bilinear2d(table, {height, width}, true)[0].permute({1, 2, 0}))},
      {"rotations",
       in_token_order(rotation_table(positions.angles(), true).view({height, width, -1}))}};
}

/// The lease ends here, so that the network may be evicted to make room for the next one.
Tensors run_encoder(const ManagedNetwork& network, const GraphShape& shape, const Tensors& inputs,
                    const JobContext& job) {
  Tensors outputs;
  until_it_fits(network, job, [&] {
    const Lease encoder = network.bind(shape, job);
    const StageMeter meter(job.stages, "text");
    job.observer.progress({"text"});
    outputs = encoder->run(inputs, job.stop());
  });
  return outputs;
}

}  // namespace

EncodedPrompt FlowModel::encode_prompt(const PromptInput& prompt,
                                       std::span<const ManagedNetwork> encoders,
                                       const JobContext& job) const {
  std::vector<PictureTokens> pictures;
  for (const Reference& reference : prompt.references) {
    const Size size{static_cast<int>(reference.pixels.size(2)),
                    static_cast<int>(reference.pixels.size(1))};
    const Tensors inputs =
        vision_inputs(reference.pixels, vision.value(), weights.at("vision_encoder"));
    pictures.push_back({run_encoder(encoders.back(), {size}, inputs, job),
                        size.height / VisionConfig::kTokenSide,
                        size.width / VisionConfig::kTokenSide});
  }

  const LanguageEncoder& encoder = *language_encoder;
  const auto [ids, dropped] =
      encoder.tokenize(prompt.phrases.empty() ? "" : prompt.phrases.front().text, {}, pictures);
  const int64_t rows = encoder.kept_rows(std::ssize(ids));
  const int length = padded_length(encoder.skipped_tokens() + rows);
  const Tensors outputs =
      run_encoder(encoders.front(), {.tokens = length},
                  encoder.inputs(ids, length, weights.at("text_encoder"), pictures), job);
  const at::Tensor states = encoder.states(outputs, 0, rows);
  require_finite(states, "text encoder");

  EncodedPrompt encoded{{{"states", states.view({1, 1, rows, -1})}}, static_cast<int>(rows)};
  if (!pictures.empty())
    encoded.tensors["picture_starts"] =
        at::tensor(encoder.picture_starts(ids, pictures)).sub(encoder.skipped_tokens());
  if (dropped > 0) {
    encoded.notices.push_back(str("The ", prompt.is_negative ? "negative prompt" : "prompt",
                                  " is too long, so its last ", dropped, " tokens are left out."));
  }
  return encoded;
}

}  // namespace overpaint::flow

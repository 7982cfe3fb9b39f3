#include "pipelines/conditioning.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros_like.h>

#include "base/strings.h"

namespace overpaint {
namespace {

/// SDXL's original size and crop, and then the target size or the refiner's aesthetic score.
at::Tensor size_numbers(Family family, Size size, bool negative) {
  const auto height = static_cast<float>(size.height);
  const auto width = static_cast<float>(size.width);
  const at::Tensor numbers = family == Family::SdxlRefiner
                                 ? at::tensor({height, width, 0.F, 0.F, negative ? 2.5F : 6.F})
                                 : at::tensor({height, width, 0.F, 0.F, height, width});
  return numbers.view({1, 1, 1, -1});
}

}  // namespace

bool uses_negative_prompt(const Architecture& architecture, double guidance) {
  return guidance > 1 && architecture.unet.guidance_width == 0;
}

Tensors Conditioner::inputs(const Request& resolved, const Work& work) {
  const Architecture& architecture = model_.architecture();
  const auto batch_entry = [&](Encoding& encoding, const std::string& text, bool negative) {
    update(encoding, text, resolved.clip_skip.value(), work);
    if (encoding.dropped_tokens > 0) {
      work.observer.notice(str("The ", negative ? "negative " : "",
                               "prompt is too long, so its last ", encoding.dropped_tokens,
                               " tokens are left out."));
    }
    Tensors entry{{"context", encoding.context}};
    if (architecture.is_xl()) {
      entry["pooled"] = encoding.pooled;
      entry["sizes"] = size_numbers(architecture.family, resolved.size.value(), negative);
    }
    return entry;
  };

  Tensors inputs = batch_entry(prompt_, resolved.prompt.value(), false);
  if (architecture.unet.guidance_width > 0) {
    inputs["guidance"] = at::full({1, 1, 1, 1}, (resolved.guidance.value() - 1) * 1000);
  }
  if (!uses_negative_prompt(architecture, resolved.guidance.value())) return inputs;

  const Tensors negative =
      !resolved.negative && model_.model().zero_missing_negative
          ? Tensors{{"context", at::zeros_like(prompt_.context)},
                    {"pooled", at::zeros_like(prompt_.pooled)},
                    {"sizes", size_numbers(architecture.family, resolved.size.value(), true)}}
          : batch_entry(negative_, resolved.negative.value_or(""), true);
  for (auto& [name, tensor] : inputs) tensor = at::cat({negative.at(name), tensor});
  return inputs;
}

void Conditioner::update(Encoding& encoding, const std::string& text, int clip_skip,
                         const Work& work) {
  if (encoding.text_and_clip_skip == std::pair(text, clip_skip)) return;
  Encoding fresh{std::pair(text, clip_skip), {}, {}};
  std::vector<at::Tensor> states;
  for (size_t index = 0; const ClipConfig& config : model_.architecture().text_encoders) {
    Network& encoder = model_.text_encoder(index, clip_skip, work);
    const StageMeter meter(work.stages, "text");
    work.observer.progress({"text"});
    const TokenWindow window = model_.model().tokenizers[index++].window(text, config.positions);
    Tensors outputs = encoder.run({{"ids", at::tensor(window.ids).view({1, 1, -1, 1})},
                                   {"end", at::full({1, 1, 1, 1}, window.end_position)}},
                                  work.stop());
    require_finite(states.emplace_back(outputs["states"]), "text encoder", model_.target());
    fresh.pooled = outputs["pooled"];
    fresh.dropped_tokens = std::max(fresh.dropped_tokens, window.dropped);
  }
  fresh.context = at::cat(states, -1);
  encoding = std::move(fresh);
}

}  // namespace overpaint

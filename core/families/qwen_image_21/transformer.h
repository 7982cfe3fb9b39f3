#pragma once

#include "base/config.h"
#include "families/flow/transformer.h"
#include "nets/transformer_blocks.h"

namespace overpaint::qwen_image_21 {

/// diffusers' QwenImage21Transformer2DModel. The prefix, which is the text with the references in
/// it, has the time 0 and never sees the picture. It depends on constant inputs alone, so the
/// runtime computes its keys and values once for all steps.
class QwenImageTransformer final : public flow::Transformer {
 public:
  explicit QwenImageTransformer(const Config& config);

  Graph graph(const Shape& latents, int64_t tokens) const override;
  Conditioning conditioning(const EncodedPrompt& prompt, const Shape& grid,
                            std::span<const Reference> references) const override;

 private:
  Heads heads_;
  int hidden_width_;
  int layers_;
  std::vector<int> axes_;
};

}  // namespace overpaint::qwen_image_21

#pragma once

#include "base/config.h"
#include "families/flow/transformer.h"
#include "nets/transformer_blocks.h"

namespace overpaint::flux2_klein {

/// The transformer always takes this many rows of text. Any further tokens are references'.
constexpr int kTextTokens = 512;

/// diffusers' Flux2Transformer2DModel. The sequence is the picture, the references and the text.
/// The fused layers of its single-stream blocks and of its last norm are held as their parts.
class Flux2Transformer final : public flow::Transformer {
 public:
  explicit Flux2Transformer(const Config& config);

  Graph graph(const Shape& latents, int64_t tokens) const override;
  Conditioning conditioning(const EncodedPrompt& prompt, const Shape& grid,
                            std::span<const Reference> references) const override;

 private:
  Heads heads_;
  int hidden_width_;
  int double_layers_;
  int single_layers_;
  std::vector<int> axes_;
  double theta_;
};

}  // namespace overpaint::flux2_klein

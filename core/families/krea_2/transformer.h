#pragma once

#include "base/config.h"
#include "families/flow/transformer.h"
#include "nets/transformer_blocks.h"

namespace overpaint::krea_2 {

/// diffusers' Krea2Transformer2DModel. It first fuses the states of several layers of the text
/// encoder into one row for each token. The sequence is the picture and then the text.
class KreaTransformer final : public flow::Transformer {
 public:
  explicit KreaTransformer(const Config& config);

  Graph graph(const Shape& latents, int64_t tokens) const override;
  Conditioning conditioning(const EncodedPrompt& prompt, const Shape& grid,
                            std::span<const Reference> references) const override;

 private:
  Value fuse_text(const Builder& net, int64_t batch, int64_t tokens) const;

  Heads heads_;
  Heads text_heads_;
  int hidden_width_;
  int text_hidden_width_;
  int layers_;
  int layerwise_blocks_;
  int refiner_blocks_;
  std::vector<int> axes_;
  double theta_;
};

}  // namespace overpaint::krea_2

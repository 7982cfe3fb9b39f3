#pragma once

#include "base/config.h"
#include "families/flow/transformer.h"
#include "nets/transformer_blocks.h"

namespace overpaint::z_image {

/// diffusers' ZImageTransformer2DModel. The sequence is the picture and then the text, each filled
/// to a multiple of 32 tokens with a learned token.
class ZImageTransformer final : public flow::Transformer {
 public:
  explicit ZImageTransformer(const Config& config);

  Graph graph(const Shape& latents, int64_t tokens) const override;
  Conditioning conditioning(const EncodedPrompt& prompt, const Shape& grid,
                            std::span<const Reference> references) const override;

 private:
  Heads heads_;
  double epsilon_;
  int layers_;
  int refiner_layers_;
  std::vector<int> axes_;
  double theta_;
};

}  // namespace overpaint::z_image

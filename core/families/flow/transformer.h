#pragma once

#include <span>

#include "graph/graph.h"
#include "models/prompt_encoding.h"

namespace overpaint::flow {

/// A diffusion transformer's architecture: its graph, and the inputs that it takes for a prompt.
/// Every transformer puts the picture's tokens first and any padding last, so that a count of keys
/// is all the mask that its attention needs.
class Transformer {
 public:
  virtual ~Transformer() = default;

  /// `tokens` is Conditioning::tokens. The graph has the inputs and the output that
  /// Model::networks describes.
  virtual Graph graph(const Shape& latents, int64_t tokens) const = 0;
  /// The prompt has the tensor "states", of [1, 1, rows, context_width], and "picture_starts" if
  /// its text encoder has seen the references. `grid` is the shape of the picture's tokens.
  virtual Conditioning conditioning(const EncodedPrompt& prompt, const Shape& grid,
                                    std::span<const Reference> references) const = 0;

  int latent_channels = 0;
  /// How many latents lie along a token's side.
  int patch_side = 1;
  int context_width = 0;
  /// How many of the text encoder's layers lie side by side in the context.
  int context_layers = 1;
};

/// Appends rows of zeros to [1, 1, rows, channels].
at::Tensor pad_rows(const at::Tensor& rows, int64_t length);
/// The value of a `count_input` for one batch entry.
at::Tensor count_tensor(int64_t count);

}  // namespace overpaint::flow

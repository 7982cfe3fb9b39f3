// What passes between the pipeline and a model, on the way from a prompt to the denoiser.
#pragma once

#include <span>

#include "graph/extra_inputs.h"
#include "models/resolved_request.h"
#include "runtime/managed_network.h"
#include "text/prompt.h"
#include "weights/embedding.h"

namespace overpaint {

/// A picture that the prompt refers to.
struct Reference {
  /// [1, height, width, 3] from -1 to 1, over white. Defined only for a model with a vision
  /// encoder.
  at::Tensor pixels;
  /// Normalised, as the denoiser's are.
  at::Tensor latents;
  /// Equal for references with equal pixels.
  size_t version = 0;
};

struct PromptInput {
  const std::vector<Phrase>& phrases;
  const std::vector<Embedding>& embeddings;
  PromptOptions options;
  bool is_negative = false;
  /// True when this stands in for a negative prompt that the user did not give.
  bool is_missing = false;
  /// Empty unless the model has a vision encoder.
  std::span<const Reference> references = {};
};

struct EncodedPrompt {
  /// The text encoders' outputs. Only the model that encoded the prompt reads them.
  Tensors tensors = {};
  /// The rows of the encoding.
  int tokens = 0;
  /// Sentences for the user, which are repeated whenever the encoding is used.
  Texts notices = {};
};

struct ConditioningInput {
  const EncodedPrompt& prompt;
  bool is_negative = false;
  const ResolvedRequest& request;
  /// The part of the picture that the denoiser takes at a time, which is usually all of it.
  Size tile;
  std::span<const Reference> references = {};
};

/// The inputs of one run of the denoiser that stay the same at every step.
struct Conditioning {
  Tensors inputs;
  int batch = 1;
  /// These two are the denoiser's GraphShape's.
  int tokens = 0;
  ExtraInputs extras = {};
};

}  // namespace overpaint

// What passes between the pipeline and a model's text encoders.
#pragma once

#include <span>

#include "models/resolved_request.h"
#include "runtime/managed_network.h"
#include "text/prompt.h"
#include "weights/embedding.h"

namespace overpaint {

struct PromptInput {
  const std::vector<Phrase>& phrases;
  const std::vector<Embedding>& embeddings;
  PromptOptions options;
  bool is_negative = false;
  /// True when this stands in for a negative prompt that the user did not give.
  bool is_missing = false;
};

struct EncodedPrompt {
  /// The text encoders' outputs. Only the model that encoded the prompt reads them.
  Tensors tensors = {};
  /// The denoiser's GraphShape::tokens.
  int tokens = 0;
  /// Sentences for the user, which are repeated whenever the encoding is used.
  Texts notices = {};
};

}  // namespace overpaint

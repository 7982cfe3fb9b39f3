#pragma once

#include "nets/clip.h"
#include "text/tokenizer.h"
#include "text/triggers.h"

namespace overpaint {

/// One of a model's CLIP text encoders. Its network's GraphShape::variant is the clip skip.
struct ClipEncoder {
  ClipConfig config;
  Tokenizer tokenizer;
  /// The tokens that training has added to CLIP's vocabulary.
  std::vector<Trigger> added_tokens = {};
  /// True when the model uses the encoder's pooled output too.
  bool is_pooled = false;
};

/// CLIP's own tokenizer, for the files that do not carry one.
const Tokenizer& clip_tokenizer();

}  // namespace overpaint

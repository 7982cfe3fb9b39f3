#pragma once

#include "protocol/replies.h"

namespace overpaint {

struct Prompt;

std::vector<reply::Phrase> phrases_of(const Prompt& prompt);

/// Parses the request's prompts and counts their tokens. It opens no model, so an embedding's name
/// counts as words.
reply::ParsedPrompts read_prompts(const Request& request);

/// The same for a model whose text encoder is a language model. The counts leave out its template.
reply::ParsedPrompts read_prompts_as_text(const Request& request);

}  // namespace overpaint

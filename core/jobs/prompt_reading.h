#pragma once

#include "base/json.h"
#include "settings/request.h"

namespace overpaint {

struct Prompt;

/// A list of {"text", "weight"} and "BREAK".
Json phrases_to_json(const Prompt& prompt);

/// How the request's "prompt" and "negative" are read: for each its "phrases", "loras", "warnings",
/// "tokens" and "chunks". It opens no model, so an embedding's name counts as words.
Json read_prompts(const Request& request);

}  // namespace overpaint

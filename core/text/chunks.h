// Splits a prompt into chunks that fit the text encoder, at the same places as A1111.
#pragma once

#include <span>

#include "text/prompt.h"
#include "text/tokenizer.h"
#include "text/triggers.h"

namespace overpaint {

constexpr size_t kMaxChunks = 64;

struct Chunk {
  /// The token ids, without start and end tokens.
  std::vector<int> ids;
  std::vector<double> weights;
};

/// Returns one or more chunks of at most `length` tokens. Throws InputError above kMaxChunks.
std::vector<Chunk> cut_into_chunks(std::span<const Phrase> phrases, const Tokenizer& tokenizer,
                                   std::span<const Trigger> triggers, size_t length);

/// Returns the whole text as one chunk of any length, with the ids that transformers gives it.
Chunk plain_chunk(const std::string& text, const Tokenizer& tokenizer,
                  std::span<const Trigger> triggers);

}  // namespace overpaint

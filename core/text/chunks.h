// Cuts a prompt into the windows that a text encoder reads, where A1111 cuts it.
#pragma once

#include <span>

#include "text/prompt.h"
#include "text/tokenizer.h"

namespace overpaint {

constexpr size_t kMaxChunks = 64;

/// A word that stands for learned vectors.
struct Trigger {
  std::vector<int> ids;
  /// What takes its place: a negative id for each vector.
  std::vector<int> vectors;
};

struct Chunk {
  /// Without start and end tokens.
  std::vector<int> ids;
  std::vector<double> weights;
};

/// At least one chunk, of at most `length` tokens each. Throws InputError beyond kMaxChunks.
std::vector<Chunk> cut_into_chunks(std::span<const Phrase> phrases, const Tokenizer& tokenizer,
                                   std::span<const Trigger> triggers, size_t length);

/// `ids` with each trigger replaced by its vectors.
std::vector<int> expand_triggers(std::span<const int> ids, std::span<const Trigger> triggers);

}  // namespace overpaint

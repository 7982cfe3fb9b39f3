#include "text/chunks.h"

#include <algorithm>

#include "base/errors.h"

namespace overpaint {
namespace {

/// If a full chunk has a comma near its end, moves the tokens after that comma into a new chunk.
Chunk split_after_last_comma(Chunk& full, int comma) {
  constexpr ptrdiff_t kCommaBacktrack = 20;
  const ptrdiff_t tail = std::find(full.ids.rbegin(), full.ids.rend(), comma) - full.ids.rbegin();
  if (tail >= kCommaBacktrack || tail == std::ssize(full.ids)) return {};
  Chunk next{{full.ids.end() - tail, full.ids.end()},
             {full.weights.end() - tail, full.weights.end()}};
  full.ids.resize(full.ids.size() - tail);
  full.weights.resize(full.ids.size());
  return next;
}

}  // namespace

std::vector<Chunk> cut_into_chunks(std::span<const Phrase> phrases, const Tokenizer& tokenizer,
                                   std::span<const Trigger> triggers, size_t length) {
  const int comma = tokenizer.encode(",").front();
  const auto encode = [&](const std::string& text) { return tokenizer.encode(text); };
  std::vector<Chunk> chunks(1);
  for (const Phrase& phrase : phrases) {
    if (phrase.is_break) chunks.emplace_back();
    for (const std::vector<int>& word : encode_with_triggers(phrase.text, triggers, encode)) {
      if (chunks.back().ids.size() == length && word.front() != comma) {
        chunks.push_back(split_after_last_comma(chunks.back(), comma));
      }
      if (chunks.back().ids.size() + word.size() > length) chunks.emplace_back();
      Chunk& chunk = chunks.back();
      chunk.ids.insert(chunk.ids.end(), word.begin(), word.end());
      chunk.weights.resize(chunk.ids.size(), phrase.weight);
    }
  }
  if (chunks.size() > 1 && chunks.back().ids.empty()) chunks.pop_back();
  if (chunks.size() > kMaxChunks) {
    throw InputError("The prompt fills ", chunks.size(), " chunks of ", length,
                     " tokens, over the limit of ", kMaxChunks, ".");
  }
  return chunks;
}

Chunk plain_chunk(const std::string& text, const Tokenizer& tokenizer,
                  std::span<const Trigger> triggers) {
  const auto encode = [&](const std::string& part) {
    return tokenizer.encode_as_transformers(part);
  };
  Chunk chunk;
  for (const std::vector<int>& word : encode_with_triggers(text, triggers, encode)) {
    chunk.ids.insert(chunk.ids.end(), word.begin(), word.end());
  }
  return chunk;
}

}  // namespace overpaint

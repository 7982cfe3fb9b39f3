#include "text/chunks.h"

#include <algorithm>

#include "base/errors.h"

namespace overpaint {
namespace {

/// Takes the first token, or the longest trigger that starts there, and gives what it stands for.
std::span<const int> take_word(std::span<const int>& ids, std::span<const Trigger> triggers) {
  std::span<const int> meaning = ids.first(1);
  size_t longest = 0;
  for (const Trigger& trigger : triggers) {
    const size_t size = trigger.ids.size();
    if (size > longest && size <= ids.size() && std::ranges::equal(trigger.ids, ids.first(size))) {
      longest = size;
      meaning = trigger.vectors;
    }
  }
  ids = ids.subspan(std::max<size_t>(longest, 1));
  return meaning;
}

/// A full chunk ends at its last comma instead, if that is near its end.
Chunk take_tail(Chunk& full, int comma) {
  constexpr ptrdiff_t kReach = 20;
  const ptrdiff_t tail = std::find(full.ids.rbegin(), full.ids.rend(), comma) - full.ids.rbegin();
  if (tail >= kReach || tail == std::ssize(full.ids)) return {};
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
  std::vector<Chunk> chunks(1);
  for (const Phrase& phrase : phrases) {
    if (phrase.is_break) chunks.emplace_back();
    const std::vector<int> ids = tokenizer.encode(phrase.text);
    for (std::span<const int> rest = ids; !rest.empty();) {
      const std::span<const int> word = take_word(rest, triggers);
      if (chunks.back().ids.size() == length && word.front() != comma) {
        chunks.push_back(take_tail(chunks.back(), comma));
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

std::vector<int> expand_triggers(std::span<const int> ids, std::span<const Trigger> triggers) {
  std::vector<int> expanded;
  while (!ids.empty()) std::ranges::copy(take_word(ids, triggers), std::back_inserter(expanded));
  return expanded;
}

}  // namespace overpaint

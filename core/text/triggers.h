// Finds the words of a prompt that stand for something other than their own tokens: the names of
// embeddings, and the tokens that a model has added to CLIP's vocabulary.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace overpaint {

/// The prefix that ComfyUI writes before an embedding's name.
constexpr const char* kEmbeddingMark = "embedding:";

struct Trigger {
  std::string word;
  /// The ids that replace the word. A negative id stands for one of an embedding's vectors.
  std::vector<int> ids;
};

/// True if the text contains `word`, ignoring case, and not as part of a longer word.
bool has_word(const std::string& text, const std::string& word);

using EncodeText = std::function<std::vector<int>(const std::string&)>;

/// Returns the text's ids in groups that must stay in one chunk: a trigger's ids, or one other id.
/// Triggers are found in the text, not among its tokens, since CLIP reads the end of "<moth>," as
/// one token. If several triggers start at one position, the longest wins, and then the first.
std::vector<std::vector<int>> encode_with_triggers(const std::string& text,
                                                   std::span<const Trigger> triggers,
                                                   const EncodeText& encode);

}  // namespace overpaint

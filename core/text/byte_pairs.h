#pragma once

#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/config.h"
#include "base/files.h"

namespace overpaint {

struct Vocabulary {
  std::unordered_map<std::string, int> ids;
  /// Pairs of symbols joined by a space, in the order in which they are merged.
  std::vector<std::string> merges;

  /// Reads the published layout: vocab.json and merges.txt.
  static Vocabulary read(const fs::path& vocab, const fs::path& merges);
  /// Reads the layout that transformers 5 saves: tokenizer.json.
  static Vocabulary read(const Config& tokenizer);
  /// Reads merges.txt alone. The first 256 ids are the bytes, and each merge makes the next id.
  static Vocabulary of_merges(const fs::path& merges);
};

/// Byte-pair encoding of single words. It is thread-safe.
class BytePairEncoder {
 public:
  /// `word_end` is appended to a word's last byte. `unknown_id` stands for a symbol without an id.
  BytePairEncoder(Vocabulary vocabulary, std::string word_end, int unknown_id);

  /// Appends the ids of a word that is not empty.
  void encode(const std::string& word, std::vector<int>& ids) const;
  int id_of(const std::string& symbol) const;
  int largest_id() const;
  const Vocabulary& vocabulary() const { return vocabulary_; }

 private:
  std::vector<int> merge_word(std::string_view word) const;

  Vocabulary vocabulary_;
  std::string word_end_;
  int unknown_id_;
  std::unordered_map<std::string_view, size_t> merge_ranks_;
  /// A cache of each word's ids, since the captions of a data set repeat the same few words.
  mutable std::unordered_map<std::string, std::vector<int>> words_;
  mutable std::mutex words_mutex_;
};

}  // namespace overpaint

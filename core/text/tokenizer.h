#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/config.h"

namespace overpaint {

struct Vocabulary {
  std::unordered_map<std::string, int> ids;
  /// Pairs of symbols joined by a space, in the order in which they are merged.
  std::vector<std::string> merges;

  /// Reads the published layout: vocab.json and merges.txt.
  static Vocabulary read(const fs::path& vocab, const fs::path& merges);
  /// Reads the layout that transformers 5 saves: tokenizer.json.
  static Vocabulary read(const fs::path& tokenizer);
};

struct TokenWindow {
  /// A start token, the text, an end token and padding.
  std::vector<int> ids;
  int end_position = 0;
  /// How many of the text's tokens did not fit.
  int dropped = 0;
};

/// CLIP's byte-pair encoding. Copies share one vocabulary.
class Tokenizer {
 public:
  static constexpr const char* kEndToken = "<|endoftext|>";

  Tokenizer(Vocabulary vocabulary, const std::string& pad_token);

  /// Returns a tokenizer with the same vocabulary and another pad token.
  Tokenizer padded_with(const std::string& pad_token) const;

  /// Returns the ids of UTF-8 text as OpenAI's CLIP tokenizer does, without start and end tokens.
  std::vector<int> encode(std::string_view text) const;
  /// Returns the ids as transformers does, which maps the pad token to its id anywhere in the text.
  /// So "!" is id 0 for SD2 and for SDXL's second encoder.
  std::vector<int> encode_as_transformers(std::string_view text) const;

  /// Adds the start and end tokens, and truncates or pads to `length`.
  TokenWindow window(std::vector<int> ids, int length) const;
  /// Splits the ids into `count` windows of `length`, as kohya's trainer does.
  std::vector<TokenWindow> windows(std::vector<int> ids, int length, int count) const;

  int largest_id() const;
  const Vocabulary& vocabulary() const { return tables_->vocabulary; }
  const std::string& pad_token() const { return pad_token_; }

 private:
  int id_of(const std::string& symbol) const;
  void encode_word(const std::string& word, std::vector<int>& ids) const;
  std::vector<int> merge_word(std::string_view word) const;

  struct Tables {
    Vocabulary vocabulary;
    std::unordered_map<std::string_view, size_t> merge_ranks = {};
    /// A cache of each word's ids, since the captions of a data set repeat the same few words.
    mutable std::unordered_map<std::string, std::vector<int>> words = {};
    mutable std::mutex words_mutex = {};
  };

  std::shared_ptr<const Tables> tables_;
  std::string pad_token_;
};

}  // namespace overpaint

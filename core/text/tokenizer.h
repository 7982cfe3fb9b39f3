#pragma once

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

  /// The published layout: vocab.json and merges.txt.
  static Vocabulary read(const fs::path& vocab, const fs::path& merges);
  /// The layout that transformers 5 saves: tokenizer.json.
  static Vocabulary read(const fs::path& tokenizer);
};

struct TokenWindow {
  /// A start token, the text, an end token and padding.
  std::vector<int> ids;
  int end_position = 0;
  /// How many of the text's tokens did not fit.
  int dropped = 0;
};

/// CLIP's byte-pair encoding, equal to transformers' CLIPTokenizer. Like it, this turns the pad
/// token into its id wherever it stands, so "!" is id 0 for SD2 and SDXL's second encoder.
class Tokenizer {
 public:
  Tokenizer(Vocabulary vocabulary, const std::string& pad_token);

  /// The ids of UTF-8 text, without start and end tokens.
  std::vector<int> encode(std::string_view text) const;
  TokenWindow window(std::string_view text, int length) const;

  int largest_id() const;

 private:
  int id_of(const std::string& symbol) const;
  void encode_plain(std::string_view text, std::vector<int>& ids) const;
  void encode_word(std::string_view word, std::vector<int>& ids) const;

  std::unordered_map<std::string, int> ids_;
  std::unordered_map<std::string, size_t> merge_ranks_;
  std::string pad_token_;
};

}  // namespace overpaint

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/config.h"
#include "text/byte_pairs.h"

namespace overpaint {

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

  int largest_id() const { return words_->largest_id(); }
  const Vocabulary& vocabulary() const { return words_->vocabulary(); }
  const std::string& pad_token() const { return pad_token_; }

 private:
  int id_of(const std::string& symbol) const { return words_->id_of(symbol); }

  std::shared_ptr<const BytePairEncoder> words_;
  std::string pad_token_;
};

}  // namespace overpaint

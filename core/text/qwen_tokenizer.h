#pragma once

#include <map>
#include <memory>

#include "text/byte_pairs.h"

namespace overpaint {

/// The byte-level byte-pair encoding of Qwen's language models. Copies share one vocabulary.
class QwenTokenizer {
 public:
  /// Texts such as "<|im_start|>" that are one token wherever they stand, with their ids.
  using AddedTokens = std::map<std::string, int>;

  /// Throws InputError if there is no pad token among `added`.
  QwenTokenizer(Vocabulary vocabulary, AddedTokens added);

  /// The tokenizer of Qwen3 and Qwen3-VL, for the files that do not carry one.
  static const QwenTokenizer& built_in();

  /// Returns the ids of UTF-8 text, as transformers does.
  std::vector<int> encode(std::string_view text) const;
  int pad_id() const { return pad_id_; }
  int largest_id() const;

 private:
  void encode_plain(std::string_view text, std::vector<int>& ids) const;

  AddedTokens added_;
  int pad_id_;
  std::shared_ptr<const BytePairEncoder> words_;
};

}  // namespace overpaint

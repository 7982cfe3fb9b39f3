#include "text/qwen_tokenizer.h"

#include <QRegularExpression>
#include <algorithm>
#include <array>
#include <ranges>

#include "base/errors.h"

namespace overpaint {
namespace {

constexpr const char* kPadToken = "<|endoftext|>";

/// These have the ids that follow the vocabulary's.
constexpr std::array kQwenAddedTokens{kPadToken,
                                      "<|im_start|>",
                                      "<|im_end|>",
                                      "<|object_ref_start|>",
                                      "<|object_ref_end|>",
                                      "<|box_start|>",
                                      "<|box_end|>",
                                      "<|quad_start|>",
                                      "<|quad_end|>",
                                      "<|vision_start|>",
                                      "<|vision_end|>",
                                      "<|vision_pad|>",
                                      "<|image_pad|>",
                                      "<|video_pad|>",
                                      "<tool_call>",
                                      "</tool_call>",
                                      "<|fim_prefix|>",
                                      "<|fim_middle|>",
                                      "<|fim_suffix|>",
                                      "<|fim_pad|>",
                                      "<|repo_name|>",
                                      "<|file_sep|>",
                                      "<tool_response>",
                                      "</tool_response>",
                                      "<think>",
                                      "</think>"};

int find_pad_id(const QwenTokenizer::AddedTokens& added) {
  if (!added.contains(kPadToken))
    throw InputError("The tokenizer's vocabulary lacks ", kPadToken, ".");
  return added.at(kPadToken);
}

}  // namespace

QwenTokenizer::QwenTokenizer(Vocabulary vocabulary, AddedTokens added)
    : added_(std::move(added)),
      pad_id_(find_pad_id(added_)),
      words_(std::make_shared<const BytePairEncoder>(std::move(vocabulary), "", pad_id_)) {
  added_.erase("");
}

const QwenTokenizer& QwenTokenizer::built_in() {
  static const QwenTokenizer tokenizer = [] {
    Vocabulary vocabulary = Vocabulary::of_merges(resource_folder() / "qwen" / "merges.txt");
    AddedTokens added;
    for (auto id = static_cast<int>(vocabulary.ids.size()); const char* token : kQwenAddedTokens)
      added[token] = id++;
    return QwenTokenizer(std::move(vocabulary), std::move(added));
  }();
  return tokenizer;
}

std::vector<int> QwenTokenizer::encode(std::string_view text) const {
  std::vector<int> ids;
  size_t plain_start = 0;
  for (size_t at = 0; at < text.size();) {
    // Of the tokens that match here, the longest is the last in the map's order.
    const auto reversed = added_ | std::views::reverse;
    const auto token = std::ranges::find_if(
        reversed, [&](const auto& entry) { return text.substr(at).starts_with(entry.first); });
    if (token == reversed.end()) {
      ++at;
      continue;
    }
    encode_plain(text.substr(plain_start, at - plain_start), ids);
    ids.push_back(token->second);
    plain_start = at += token->first.size();
  }
  encode_plain(text.substr(plain_start), ids);
  return ids;
}

int QwenTokenizer::largest_id() const {
  return std::max(std::ranges::max(added_ | std::views::values),
                  words_->vocabulary().ids.empty() ? 0 : words_->largest_id());
}

void QwenTokenizer::encode_plain(std::string_view text, std::vector<int>& ids) const {
  // White space is spelt out, because PCRE's \s differs from that of the tokenizers library.
  static const QRegularExpression words(
      QString(R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}|)"
              R"( ?[^%1\p{L}\p{N}]+[\r\n]*|[%1]*[\r\n]+|[%1]+(?![^%1])|[%1]+)")
          .arg(R"(\t-\r\x{85}\p{Z})"));
  // The space keeps Qt from taking a first U+FEFF for a byte order mark. The tokenizers library
  // normalises by the tables of Unicode 9.
  const QString cleaned = QString::fromStdString(str(" ", text))
                              .mid(1)
                              .normalized(QString::NormalizationForm_C, QChar::Unicode_9_0);
  for (const QRegularExpressionMatch& match : words.globalMatch(cleaned))
    words_->encode(match.captured().toStdString(), ids);
}

}  // namespace overpaint

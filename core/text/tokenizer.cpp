#include "text/tokenizer.h"

#include <QRegularExpression>
#include <algorithm>
#include <array>

#include "base/errors.h"

namespace overpaint {
namespace {

constexpr const char* kStart = "<|startoftext|>";
constexpr const char* kEnd = Tokenizer::kEndToken;

}  // namespace

Tokenizer::Tokenizer(Vocabulary vocabulary, const std::string& pad_token)
    : pad_token_(pad_token.empty() ? kEnd : pad_token) {
  for (const std::string& token : {std::string(kStart), std::string(kEnd), pad_token_}) {
    if (!vocabulary.ids.contains(token)) {
      throw InputError("The tokenizer's vocabulary lacks ", token, ".");
    }
  }
  const int end_id = vocabulary.ids.at(kEnd);
  words_ = std::make_shared<const BytePairEncoder>(std::move(vocabulary), "</w>", end_id);
}

Tokenizer Tokenizer::padded_with(const std::string& pad_token) const {
  Tokenizer copy = *this;
  copy.pad_token_ = pad_token;
  return copy;
}

std::vector<int> Tokenizer::encode(std::string_view text) const {
  static const QRegularExpression words(
      R"('s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\t-\r\x{85}\p{Z}\p{L}\p{N}]+)");
  const QString cleaned = QString::fromUtf8(text.data(), std::ssize(text))
                              .normalized(QString::NormalizationForm_C)
                              .toLower();
  std::vector<int> ids;
  for (const QRegularExpressionMatch& match : words.globalMatch(cleaned)) {
    words_->encode(match.captured().toStdString(), ids);
  }
  return ids;
}

std::vector<int> Tokenizer::encode_as_transformers(std::string_view text) const {
  const std::array<std::string_view, 3> specials{kStart, kEnd, pad_token_};
  std::vector<int> ids;
  size_t plain_start = 0;
  for (size_t at = 0; at < text.size();) {
    const auto* const special = std::ranges::find_if(
        specials, [&](std::string_view token) { return text.substr(at).starts_with(token); });
    if (special == specials.end()) {
      ++at;
      continue;
    }
    std::ranges::copy(encode(text.substr(plain_start, at - plain_start)), std::back_inserter(ids));
    ids.push_back(id_of(std::string(*special)));
    plain_start = at += special->size();
  }
  std::ranges::copy(encode(text.substr(plain_start)), std::back_inserter(ids));
  return ids;
}

TokenWindow Tokenizer::window(std::vector<int> ids, int length) const {
  const int dropped = std::max(0, static_cast<int>(ids.size()) - (length - 2));
  ids.resize(ids.size() - dropped);
  ids.insert(ids.begin(), id_of(kStart));
  ids.push_back(id_of(kEnd));
  ids.resize(length, id_of(pad_token_));
  const auto end_position = static_cast<int>(std::ranges::find(ids, id_of(kEnd)) - ids.begin());
  return {std::move(ids), end_position, dropped};
}

std::vector<TokenWindow> Tokenizer::windows(std::vector<int> ids, int length, int count) const {
  const ptrdiff_t text_length = length - 2;
  const TokenWindow whole = window(std::move(ids), count * (length - 2) + 2);
  if (count == 1) return {whole};
  const int end = id_of(kEnd);
  const int pad = id_of(pad_token_);
  std::vector<TokenWindow> parts(count);
  for (auto start = whole.ids.begin(); TokenWindow & part : parts) {
    part.ids.assign(start, start + length);
    start += text_length;
    const int last_of_text = part.ids[text_length];
    part.ids.front() = whole.ids.front();
    part.ids.back() = last_of_text == end || last_of_text == pad ? whole.ids.back() : end;
    if (part.ids[1] == pad) part.ids[1] = end;
    const auto first_end = std::ranges::find(part.ids, end);
    if (first_end != part.ids.end())
      part.end_position = static_cast<int>(first_end - part.ids.begin());
  }
  return parts;
}

}  // namespace overpaint

#include "text/tokenizer.h"

#include <QRegularExpression>
#include <QTextStream>
#include <algorithm>
#include <array>
#include <ranges>

#include "base/errors.h"
#include "base/numbers.h"

namespace overpaint {
namespace {

constexpr const char* kStart = "<|startoftext|>";
constexpr const char* kEnd = Tokenizer::kEndToken;

/// The vocabulary spells each byte as a printable character: itself, or one from U+0100 on.
const std::array<std::string, 256>& byte_symbols() {
  static const auto symbols = [] {
    std::array<std::string, 256> table;
    int next_substitute = 256;
    for (int byte = 0; byte < 256; ++byte) {
      const bool printable = (byte > 32 && byte < 127) || (byte > 160 && byte != 173);
      table[byte] = QString(QChar(printable ? byte : next_substitute++)).toStdString();
    }
    return table;
  }();
  return symbols;
}

std::unordered_map<std::string, int> read_ids(const Config& vocab) {
  std::unordered_map<std::string, int> ids;
  for (const std::string& symbol : vocab.keys()) ids[symbol] = vocab[symbol].integer({}, 0);
  return ids;
}

}  // namespace

Vocabulary Vocabulary::read(const fs::path& vocab, const fs::path& merges) {
  Vocabulary vocabulary{read_ids(Config::read(vocab)), {}};
  QTextStream lines(QByteArray::fromStdString(read_file(merges, 64 * kMebibyte)));
  int number = 0;
  for (QString line; lines.readLineInto(&line);) {
    ++number;
    const QStringList pair = line.simplified().split(' ', Qt::SkipEmptyParts);
    // Real merges begin with "#" too, so only the version line is a comment.
    if (pair.isEmpty() || pair.front() == "#version:") continue;
    if (pair.size() != 2 || !vocabulary.ids.contains(pair.join("").toStdString())) {
      throw InputError("Line ", number, " of ", merges, " is not a merge of this vocabulary.");
    }
    vocabulary.merges.push_back(pair.join(' ').toStdString());
  }
  return vocabulary;
}

Vocabulary Vocabulary::read(const fs::path& tokenizer) {
  const Config model = Config::read(tokenizer)["model"];
  Vocabulary vocabulary{read_ids(model["vocab"]), {}};
  for (const Config& merge : model["merges"].items()) {
    const auto pair = merge.spread(2);
    vocabulary.merges.push_back(merge.is_list() ? pair[0].text() + " " + pair[1].text()
                                                : merge.text());
  }
  return vocabulary;
}

Tokenizer::Tokenizer(Vocabulary vocabulary, const std::string& pad_token)
    : pad_token_(pad_token.empty() ? kEnd : pad_token) {
  for (const std::string& token : {std::string(kStart), std::string(kEnd), pad_token_}) {
    if (!vocabulary.ids.contains(token)) {
      throw InputError("The tokenizer's vocabulary lacks ", token, ".");
    }
  }
  const auto tables = std::make_shared<Tables>();
  tables->vocabulary = std::move(vocabulary);
  for (size_t rank = 0; const std::string& merge : tables->vocabulary.merges) {
    tables->merge_ranks.emplace(merge, rank++);
  }
  tables_ = tables;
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
    encode_word(match.captured().toStdString(), ids);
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

int Tokenizer::largest_id() const {
  return std::ranges::max(vocabulary().ids | std::views::values);
}

int Tokenizer::id_of(const std::string& symbol) const {
  const auto found = vocabulary().ids.find(symbol);
  return found != vocabulary().ids.end() ? found->second : vocabulary().ids.at(kEnd);
}

void Tokenizer::encode_word(const std::string& word, std::vector<int>& ids) const {
  constexpr size_t kMaxCachedWords = 50'000;
  constexpr size_t kMaxCachedWordBytes = 32;
  const auto append = [&](const std::vector<int>& more) {
    ids.insert(ids.end(), more.begin(), more.end());
  };
  if (word.size() > kMaxCachedWordBytes) return append(merge_word(word));
  const std::scoped_lock lock(tables_->words_mutex);
  if (tables_->words.size() == kMaxCachedWords) tables_->words.clear();
  std::vector<int>& cached = tables_->words[word];
  if (cached.empty()) cached = merge_word(word);
  append(cached);
}

std::vector<int> Tokenizer::merge_word(std::string_view word) const {
  constexpr size_t kNever = SIZE_MAX;
  std::vector<std::string> symbols;
  for (const char byte : word) symbols.push_back(byte_symbols()[static_cast<uint8_t>(byte)]);
  symbols.back() += "</w>";

  // ranks[i] is the rank of merging symbol i with the next one. The lowest rank merges first.
  std::vector<size_t> ranks(symbols.size());
  const auto rank = [&](size_t at) {
    if (at + 1 == symbols.size()) return kNever;
    const auto found = tables_->merge_ranks.find(symbols[at] + " " + symbols[at + 1]);
    return found != tables_->merge_ranks.end() ? found->second : kNever;
  };
  for (size_t at = 0; at < symbols.size(); ++at) ranks[at] = rank(at);
  for (auto best = std::ranges::min_element(ranks); *best != kNever;
       best = std::ranges::min_element(ranks)) {
    const auto at = best - ranks.begin();
    symbols[at] += symbols[at + 1];
    symbols.erase(symbols.begin() + at + 1);
    ranks.erase(best + 1);
    ranks[at] = rank(at);
    if (at > 0) ranks[at - 1] = rank(at - 1);
  }
  std::vector<int> ids(symbols.size());
  std::ranges::transform(symbols, ids.begin(),
                         [&](const std::string& symbol) { return id_of(symbol); });
  return ids;
}

}  // namespace overpaint

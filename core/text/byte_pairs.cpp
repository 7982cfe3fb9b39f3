#include "text/byte_pairs.h"

#include <QStringList>
#include <QTextStream>
#include <algorithm>
#include <array>
#include <ranges>

#include "base/errors.h"
#include "base/numbers.h"

namespace overpaint {
namespace {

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

/// Calls `take(line number, symbols)` for each merge in a merges.txt.
void each_merge(const fs::path& merges, const std::function<void(int, const QStringList&)>& take) {
  QTextStream lines(QByteArray::fromStdString(read_file(merges, 64 * kMebibyte)));
  int number = 0;
  for (QString line; lines.readLineInto(&line);) {
    ++number;
    const QStringList pair = line.simplified().split(' ', Qt::SkipEmptyParts);
    // Real merges begin with "#" too, so only the version line is a comment.
    if (!pair.isEmpty() && pair.front() != "#version:") take(number, pair);
  }
}

}  // namespace

Vocabulary Vocabulary::read(const fs::path& vocab, const fs::path& merges) {
  Vocabulary vocabulary{read_ids(Config::read(vocab)), {}};
  each_merge(merges, [&](int number, const QStringList& pair) {
    if (pair.size() != 2 || !vocabulary.ids.contains(pair.join("").toStdString())) {
      throw InputError("Line ", number, " of ", merges, " is not a merge of this vocabulary.");
    }
    vocabulary.merges.push_back(pair.join(' ').toStdString());
  });
  return vocabulary;
}

Vocabulary Vocabulary::of_merges(const fs::path& merges) {
  Vocabulary vocabulary;
  const auto add = [&](const std::string& symbol) {
    vocabulary.ids.emplace(symbol, vocabulary.ids.size());
  };
  std::array<std::string, 256> bytes = byte_symbols();
  std::ranges::sort(bytes);
  std::ranges::for_each(bytes, add);
  each_merge(merges, [&](int, const QStringList& pair) {
    add(pair.join("").toStdString());
    vocabulary.merges.push_back(pair.join(' ').toStdString());
  });
  return vocabulary;
}

Vocabulary Vocabulary::read(const Config& tokenizer) {
  const Config model = tokenizer["model"];
  Vocabulary vocabulary{read_ids(model["vocab"]), {}};
  for (const Config& merge : model["merges"].items()) {
    const auto pair = merge.spread(2);
    vocabulary.merges.push_back(merge.is_list() ? pair[0].text() + " " + pair[1].text()
                                                : merge.text());
  }
  return vocabulary;
}

BytePairEncoder::BytePairEncoder(Vocabulary vocabulary, std::string word_end, int unknown_id)
    : vocabulary_(std::move(vocabulary)), word_end_(std::move(word_end)), unknown_id_(unknown_id) {
  for (size_t rank = 0; const std::string& merge : vocabulary_.merges)
    merge_ranks_.emplace(merge, rank++);
}

int BytePairEncoder::largest_id() const {
  return std::ranges::max(vocabulary_.ids | std::views::values);
}

int BytePairEncoder::id_of(const std::string& symbol) const {
  const auto found = vocabulary_.ids.find(symbol);
  return found != vocabulary_.ids.end() ? found->second : unknown_id_;
}

void BytePairEncoder::encode(const std::string& word, std::vector<int>& ids) const {
  constexpr size_t kMaxCachedWords = 50'000;
  constexpr size_t kMaxCachedWordBytes = 32;
  const auto append = [&](const std::vector<int>& more) {
    ids.insert(ids.end(), more.begin(), more.end());
  };
  if (word.size() > kMaxCachedWordBytes) return append(merge_word(word));
  const std::scoped_lock lock(words_mutex_);
  if (words_.size() == kMaxCachedWords) words_.clear();
  std::vector<int>& cached = words_[word];
  if (cached.empty()) cached = merge_word(word);
  append(cached);
}

std::vector<int> BytePairEncoder::merge_word(std::string_view word) const {
  constexpr size_t kNever = SIZE_MAX;
  std::vector<std::string> symbols;
  for (const char byte : word) symbols.push_back(byte_symbols()[static_cast<uint8_t>(byte)]);
  symbols.back() += word_end_;

  // ranks[i] is the rank of merging symbol i with the next one. The lowest rank merges first.
  std::vector<size_t> ranks(symbols.size());
  const auto rank = [&](size_t at) {
    if (at + 1 == symbols.size()) return kNever;
    const auto found = merge_ranks_.find(symbols[at] + " " + symbols[at + 1]);
    return found != merge_ranks_.end() ? found->second : kNever;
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

#include "text/triggers.h"

#include <QString>
#include <map>

namespace overpaint {
namespace {

/// Normalises Unicode, case and white space, as CLIP's tokenizer does.
QString normalised_for_clip(const std::string& text) {
  return QString::fromStdString(text)
      .normalized(QString::NormalizationForm_C)
      .toLower()
      .simplified();
}

/// Returns each position of `word` in the text where it is not part of a longer word.
std::vector<qsizetype> word_positions(const QString& text, const QString& word) {
  const auto splits_letters = [&](qsizetype at) {
    return at > 0 && at < text.size() && text[at - 1].isLetter() && text[at].isLetter();
  };
  std::vector<qsizetype> positions;
  if (word.isEmpty()) return positions;
  for (qsizetype at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
    if (!splits_letters(at) && !splits_letters(at + word.size())) positions.push_back(at);
  }
  return positions;
}

struct TriggerMatch {
  qsizetype length = 0;
  const Trigger* trigger = nullptr;
};

}  // namespace

bool has_word(const std::string& text, const std::string& word) {
  return !word_positions(normalised_for_clip(text), normalised_for_clip(word)).empty();
}

std::vector<std::vector<int>> encode_with_triggers(const std::string& text,
                                                   std::span<const Trigger> triggers,
                                                   const EncodeText& encode) {
  const QString normalised = normalised_for_clip(text);
  std::map<qsizetype, TriggerMatch> matches;
  for (const Trigger& trigger : triggers) {
    const QString word = normalised_for_clip(trigger.word);
    for (const qsizetype at : word_positions(normalised, word)) {
      if (word.size() > matches[at].length) matches[at] = {word.size(), &trigger};
    }
  }

  std::vector<std::vector<int>> groups;
  const auto add_words = [&](const std::string& words) {
    for (const int id : encode(words)) groups.push_back({id});
  };
  qsizetype done = 0;
  for (const auto& [at, match] : matches) {
    if (at < done) continue;
    add_words(normalised.mid(done, at - done).toStdString());
    groups.push_back(match.trigger->ids);
    done = at + match.length;
  }
  add_words(matches.empty() ? text : normalised.mid(done).toStdString());
  return groups;
}

}  // namespace overpaint

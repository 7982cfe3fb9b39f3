#include "text/prompt.h"

#include <QRegularExpression>
#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "base/strings.h"

namespace overpaint {
namespace {

constexpr double kEmphasis = 1.1;

void warn(Prompt& prompt, const char* opening, const QString& subject, const char* rest) {
  const std::string warning = str(opening, subject.left(60).simplified().toStdString(), rest);
  if (std::ranges::count(prompt.warnings, warning) == 0) prompt.warnings.push_back(warning);
}

void strip_comments(QString& text, Prompt& prompt) {
  static const QRegularExpression comment("#[^\n]*");
  if (const auto first = comment.match(text); first.hasMatch()) {
    warn(prompt, "\"", first.captured(), "\" is a comment, as in A1111, and is left out.");
  }
  text.remove(comment);
}

/// Reads <lora:NAME:te:unet:dyn>. The arguments after the name are positional, or given as "te=1".
void read_lora_tag(const QStringList& arguments, Prompt& prompt) {
  constexpr double kMaxRanks = 1 << 20;
  static const QStringList keys{"te", "unet", "dyn"};
  std::map<QString, double> values;
  qsizetype position = 0;
  for (const QString& argument : arguments.mid(1)) {
    const bool is_named = argument.contains('=');
    const QString key = is_named ? argument.section('=', 0, 0).trimmed() : keys.value(position++);
    const auto number = parse_number(argument.section('=', -1).trimmed().toStdString());
    const bool is_rank = number >= 1 && number <= kMaxRanks && number == std::floor(*number);
    if (!number || !keys.contains(key) || (key == "dyn" && !is_rank)) {
      warn(prompt, "The LoRA option \"", argument, "\" is not understood, and is ignored.");
    } else if (is_named || !values.contains(key)) {
      values[key] = *number;
    }
  }
  LoraChoice lora{arguments.front().trimmed().toStdString()};
  if (values.contains("te")) lora.text_weight = values["te"];
  lora.unet_weight = values.contains("unet") ? values["unet"] : lora.text_weight;
  if (values.contains("dyn")) lora.rank_limit = static_cast<int>(values["dyn"]);
  prompt.loras.push_back(std::move(lora));
}

void take_tags(QString& text, Prompt& prompt) {
  static const QRegularExpression tag(R"(<(\w+):([^>]+)>)");
  for (const QRegularExpressionMatch& match : tag.globalMatch(text)) {
    const QString kind = match.captured(1).toLower();
    if (kind == "lora" || kind == "lyco") {
      read_lora_tag(match.captured(2).split(':'), prompt);
    } else {
      warn(prompt, "The tag ", match.captured(), " is not run, and is left out.");
    }
  }
  text.remove(tag);
}

/// ComfyUI on Windows writes "embedding:folder\name", whose backslash would be read as an escape.
void use_slashes_in_embedding_paths(QString& text) {
  static const QRegularExpression path(R"(embedding:[^\s,()\[\]]*[^\s,()\[\]\\])");
  for (const QRegularExpressionMatch& match : path.globalMatch(QString(text))) {
    text.replace(match.capturedStart(), match.capturedLength(),
                 match.captured().replace('\\', '/'));
  }
}

void warn_of_composition(const QString& text, Prompt& prompt) {
  static const QRegularExpression conjunction(R"(\bAND\b)");
  if (text.contains(conjunction))
    warn(prompt, "The composition ", "AND", " is not run: it is read as ordinary words.");
}

/// Parses A1111's bracket weights and BREAK into phrases.
class EmphasisParser {
 public:
  explicit EmphasisParser(Prompt& prompt) : prompt_(prompt) {}

  void read(const QString& text) {
    static const QRegularExpression token(
        R"(\\([()\[\]\\]?)|:\s*([+-]?[.\d]+)\s*\)|[()\[\]:]|[^\\()\[\]:]+)");
    for (const QRegularExpressionMatch& match : token.globalMatch(text)) {
      const QString whole = match.captured();
      if (whole.startsWith('\\')) {
        add_text(match.captured(1));
      } else if (whole == "(") {
        round_.push_back(phrases_.size());
      } else if (whole == "[") {
        square_.push_back(phrases_.size());
      } else if (match.hasCaptured(2) && !round_.empty()) {
        close_with_weight(match.captured(2));
      } else if (whole == ")" && !round_.empty()) {
        close(round_, kEmphasis);
      } else if (whole == "]" && !square_.empty()) {
        close(square_, 1 / kEmphasis);
      } else {
        add_text(whole);
      }
    }
    while (!round_.empty()) close(round_, kEmphasis);
    while (!square_.empty()) close(square_, 1 / kEmphasis);
    merge_into(prompt_.phrases);
  }

 private:
  void add_text(const QString& text) {
    static const QRegularExpression break_word(R"(\s*\bBREAK\b\s*)");
    for (bool first = true; const QString& part : text.split(break_word)) {
      if (!std::exchange(first, false)) phrases_.push_back({.text = {}, .is_break = true});
      if (!part.isEmpty()) phrases_.push_back({part.toStdString()});
    }
  }

  void close_with_weight(const QString& digits) {
    const std::optional<double> weight = parse_number(digits.toStdString());
    if (!weight) {
      warn(prompt_, "The weight ", digits, " is not a number: it is read as words.");
      add_text(":" + digits);
    }
    close(round_, weight.value_or(kEmphasis));
  }

  void close(std::vector<size_t>& open, double factor) {
    for (Phrase& phrase : std::span(phrases_).subspan(open.back())) {
      if (phrase.is_break) continue;
      phrase.weight = std::clamp(phrase.weight * factor, -kMaxPromptWeight, kMaxPromptWeight);
    }
    open.pop_back();
  }

  /// Merges adjacent phrases of equal weight, so that they are tokenized together.
  void merge_into(std::vector<Phrase>& merged) const {
    for (const Phrase& phrase : phrases_) {
      if (!merged.empty() && !merged.back().is_break && !phrase.is_break &&
          merged.back().weight == phrase.weight) {
        merged.back().text += phrase.text;
      } else {
        merged.push_back(phrase);
      }
    }
  }

  Prompt& prompt_;
  std::vector<Phrase> phrases_;
  /// For each open bracket, the index of its first phrase.
  std::vector<size_t> round_;
  std::vector<size_t> square_;
};

std::vector<Phrase> phrases_in(const std::string& text) {
  Prompt read;
  EmphasisParser(read).read(QString::fromStdString(text));
  return read.phrases;
}

}  // namespace

LoraChoice LoraChoice::parse(const std::string& text) {
  const std::string name = without_weight(text);
  if (name == text) return {text};
  std::string weights = text.substr(name.size() + 1);
  if (remove_prefix(weights, "te=")) {
    return {name, parse_number(weights.substr(0, weights.find(':'))).value(),
            parse_number(weights.substr(weights.rfind('=') + 1)).value()};
  }
  const double weight = parse_number(weights).value();
  return {name, weight, weight};
}

std::vector<Phrase> Prompt::phrases_at(const PromptStep& step) const {
  return edited.has_edits() ? phrases_in(edited.at(step)) : phrases;
}

std::vector<Phrase> Prompt::all_phrases() const {
  return edited.has_edits() ? phrases_in(edited.all_words()) : phrases;
}

Prompt parse_prompt(const std::string& text) {
  Prompt prompt;
  QString rest = QString::fromStdString(text);
  strip_comments(rest, prompt);
  take_tags(rest, prompt);
  use_slashes_in_embedding_paths(rest);
  warn_of_composition(rest, prompt);
  prompt.edited = EditedText(rest.toStdString());
  // Reading every alternative first gives the warnings of all steps.
  EmphasisParser(prompt).read(QString::fromStdString(prompt.edited.all_words()));
  prompt.phrases = prompt.phrases_at({});
  return prompt;
}

Prompt parse_lora_tags(const std::string& text) {
  static const QRegularExpression tag(R"([ \n]?<(?:lora|lyco):([^>]+)>)",
                                      QRegularExpression::CaseInsensitiveOption);
  static const QRegularExpression weighted(R"(\([^()]+:\s*[\d.]+\s*\))");
  Prompt prompt;
  QString rest = QString::fromStdString(text);
  for (const QRegularExpressionMatch& match : tag.globalMatch(rest))
    read_lora_tag(match.captured(1).split(':'), prompt);
  rest.remove(tag);
  if (const auto found = weighted.match(rest); found.hasMatch())
    warn(prompt, "This model takes no weights, so ", found.captured(), " is read as words.");
  prompt.phrases = {{rest.toStdString()}};
  return prompt;
}

}  // namespace overpaint

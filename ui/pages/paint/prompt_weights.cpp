#include "pages/paint/prompt_weights.h"

#include <QKeyEvent>
#include <QPlainTextEdit>
#include <QRegularExpression>

namespace overpaint {
namespace {

/// A part of a prompt, the words in it, and their weight.
struct WeightedPart {
  int start = 0;
  int end = 0;
  QString words = {};
  double weight = 1;
  bool is_lora = false;
};

WeightedPart weighted_part_at(const QString& text, int start, int end) {
  static const QRegularExpression weighted(
      R"((?|(?<!\\)\(((?:\\.|[^()\\])*):\s*(-?\d*\.?\d+)\s*\)|<(lora:[^:<>]+):(-?\d*\.?\d+)>))");
  for (const QRegularExpressionMatch& match : weighted.globalMatch(text)) {
    const auto first = static_cast<int>(match.capturedStart());
    const auto last = static_cast<int>(match.capturedEnd());
    if (first <= start && end <= last)
      return {first, last, match.captured(1), match.captured(2).toDouble(), text[first] == '<'};
  }
  if (start == end) {
    const auto is_in_word = [&](int at) {
      return !text[at].isSpace() && !QString(",.;:|()[]<>\\").contains(text[at]);
    };
    while (start > 0 && is_in_word(start - 1)) --start;
    while (end < text.size() && is_in_word(end)) ++end;
  }
  while (start < end && text[end - 1].isSpace()) --end;
  return {start, end, text.mid(start, end - start)};
}

}  // namespace

PromptWeights::PromptWeights(QPlainTextEdit* prompt) : QObject(prompt), prompt_(prompt) {
  prompt->installEventFilter(this);
}

bool PromptWeights::eventFilter(QObject*, QEvent* event) {
  if (event->type() != QEvent::KeyPress) return false;
  const auto& key = *static_cast<QKeyEvent*>(event);
  if (!key.modifiers().testFlag(Qt::ControlModifier) ||
      (key.key() != Qt::Key_Up && key.key() != Qt::Key_Down))
    return false;
  weigh(key.key() == Qt::Key_Up ? 0.1 : -0.1);
  return true;
}

void PromptWeights::weigh(double change) {
  QTextCursor cursor = prompt_->textCursor();
  const WeightedPart part =
      weighted_part_at(prompt_->toPlainText(), cursor.selectionStart(), cursor.selectionEnd());
  if (part.words.isEmpty()) return;
  const QString weight = QString::number(qRound(100 * (part.weight + change)) / 100.0);
  const bool is_plain = weight == "1" && !part.is_lora;
  cursor.setPosition(part.start);
  cursor.setPosition(part.end, QTextCursor::KeepAnchor);
  cursor.insertText(is_plain
                        ? part.words
                        : QString(part.is_lora ? "<%1:%2>" : "(%1:%2)").arg(part.words, weight));
  // The words stay selected, so that the next key weighs them again.
  cursor.setPosition(part.start + (is_plain ? 0 : 1));
  cursor.setPosition(cursor.position() + static_cast<int>(part.words.size()),
                     QTextCursor::KeepAnchor);
  prompt_->setTextCursor(cursor);
}

}  // namespace overpaint

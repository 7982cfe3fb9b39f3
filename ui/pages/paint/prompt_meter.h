#pragma once

#include <QTimer>
#include <nlohmann/json.hpp>

#include "base/json.h"

class QLabel;
class QTextBrowser;

namespace overpaint {

class EngineClient;

/// Asks the engine how the prompts are read, as they are typed.
class PromptMeter : public QObject {
  Q_OBJECT

 public:
  PromptMeter(EngineClient& engine, QObject* parent);

  /// A language model reads a prompt as plain text, in one piece.
  void read(const Json& settings, bool is_language_model);

  /// Shows the number of tokens in the prompt.
  QLabel* const count;
  /// Shows both prompts, phrase by phrase.
  QTextBrowser* const view;

 private:
  void ask();
  void show_error(const QString& cause);

  EngineClient& engine_;
  QTimer timer_;
  /// The prompts that were last sent to the engine, or are about to be.
  Json asked_;
  bool is_language_model_ = false;
};

}  // namespace overpaint

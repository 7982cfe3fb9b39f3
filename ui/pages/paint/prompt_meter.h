#pragma once

#include <QTimer>
#include <QWidget>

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

  void read(const Json& settings);

  /// The prompt's tokens.
  QLabel* const count;
  /// Both prompts, phrase by phrase.
  QTextBrowser* const view;

 private:
  void ask();
  void show_reading(const Json& reading);

  EngineClient& engine_;
  QTimer timer_;
  std::string asked_;
};

}  // namespace overpaint

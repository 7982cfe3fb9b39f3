#pragma once

#include <QObject>

class QPlainTextEdit;

namespace overpaint {

/// Lets Ctrl+Up and Ctrl+Down weigh the selection, the word or the weighted phrase at the cursor.
class PromptWeights : public QObject {
 public:
  explicit PromptWeights(QPlainTextEdit* prompt);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void weigh(double change);

  QPlainTextEdit* prompt_;
};

}  // namespace overpaint

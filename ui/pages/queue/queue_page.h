#pragma once

#include <QWidget>

class QLabel;
class QPlainTextEdit;
class QPushButton;
class QTreeView;

namespace overpaint {

class Queue;

class QueuePage : public QWidget {
  Q_OBJECT

 public:
  explicit QueuePage(Queue& queue);

 Q_SIGNALS:
  /// The user wants to see this batch's pictures or, with an id of 0, to set up a batch.
  void batch_requested(qint64 id);

 private:
  QLayout* make_buttons();
  qint64 current_id() const;
  void update_state();

  Queue& queue_;
  QTreeView* view_;
  QLabel* summary_;
  QPlainTextEdit* failures_;
  /// Each button, with a function that says whether it is enabled.
  QList<std::pair<QPushButton*, std::function<bool()>>> buttons_;
};

}  // namespace overpaint

#pragma once

#include <QWidget>

class QLabel;
class QProgressBar;

namespace overpaint {

class Job;

/// Generate, Cancel and the progress of the jobs that it follows.
class JobBar : public QWidget {
  Q_OBJECT

 public:
  JobBar();

  void follow(Job* job);
  void set_status(const QString& text);

  QAction* const generate_action;
  QAction* const cancel_action;

 private:
  QProgressBar* progress_;
  QLabel* status_;
  int running_ = 0;
};

}  // namespace overpaint

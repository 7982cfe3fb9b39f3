#pragma once

#include <QWidget>

#include "widgets/banner.h"

namespace overpaint {

class Job;

/// What a page's jobs have to say: errors, notices, and progress with a way to cancel.
class JobReport : public QWidget {
  Q_OBJECT

 public:
  /// Its parts are named "<name>_errors", "<name>_notices" and "<name>_progress".
  explicit JobReport(const QString& name);

  /// Clears what earlier jobs said, unless one is still running.
  Job* follow(Job* job);

  Banner* const errors;
  Banner* const notices;

 private:
  QWidget* progress_;
  QLabel* status_;
  QPushButton* cancel_;
  int running_ = 0;
};

}  // namespace overpaint

#pragma once

#include <QWidget>

#include "widgets/banner.h"

namespace overpaint {

class Job;

/// Shows the errors, notices and progress of a page's jobs, with a Cancel button.
class JobReport : public QWidget {
  Q_OBJECT

 public:
  /// Its parts are named "<name>_errors", "<name>_notices" and "<name>_progress".
  explicit JobReport(const QString& name);

  /// Shows this job's messages. Earlier messages are cleared, unless a job is still running.
  Job* follow(Job* job);
  /// The same, for a job whose notices the page shows by itself.
  Job* follow_without_notices(Job* job);
  /// Gives the banners their place over a part of the page. It must be called once.
  void float_banners(QWidget* page, QWidget* anchor);

  Banner* const errors;
  Banner* const notices;

 private:
  QWidget* progress_;
  QLabel* status_;
  QPushButton* cancel_;
  int running_ = 0;
};

}  // namespace overpaint

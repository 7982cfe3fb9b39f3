#pragma once

#include <QWidget>

class QLabel;
class QProgressBar;

namespace overpaint {

class Job;

/// Generate, Live, Cancel and the progress of the jobs that it follows.
class JobBar : public QWidget {
  Q_OBJECT

 public:
  JobBar();

  void follow(Job* job);
  void set_forecast(const QString& text);
  /// Such as "Picture 3 of 4", which leads the progress.
  void set_position(const QString& position);
  /// Keeps Cancel enabled between the jobs of one request.
  void set_working(bool working);

  QAction* const generate_action;
  QAction* const live_action;
  QAction* const cancel_action;

 private:
  void show_status();

  QString position_;
  QString progress_text_;
  QProgressBar* progress_;
  QLabel* status_;
  QLabel* forecast_;
  int running_ = 0;
  bool working_ = false;
};

}  // namespace overpaint

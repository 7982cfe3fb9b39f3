#pragma once

#include <QWidget>

class QPushButton;

namespace overpaint {

class Queue;
struct QueuedJob;

/// Start, Pause and Cancel for the one queued job that a page follows.
class JobButtons : public QWidget {
  Q_OBJECT

 public:
  /// The buttons are named "start_NAME" and so on.
  JobButtons(Queue& queue, const QString& name);

  void follow(qint64 job);
  /// Start is disabled while the page's form is incomplete or invalid.
  void set_can_start(bool can_start);
  bool follows(qint64 job) const { return job == job_; }
  /// Returns null if no job is followed.
  const QueuedJob* job() const;

 Q_SIGNALS:
  void start_pressed();
  void changed();

 private:
  void update_state();

  Queue& queue_;
  qint64 job_ = 0;
  bool can_start_ = true;
  QPushButton* start_;
  QPushButton* pause_;
  QPushButton* cancel_;
};

}  // namespace overpaint

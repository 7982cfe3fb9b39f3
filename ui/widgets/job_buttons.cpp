#include "widgets/job_buttons.h"

#include "state/queue/queue.h"
#include "widgets/parts.h"

namespace overpaint {

JobButtons::JobButtons(Queue& queue, const QString& name)
    : queue_(queue),
      start_(button("start_" + name, tr("Start"),
                    tr("Add the job to the queue; it resumes from any saved progress"),
                    [this] { Q_EMIT start_pressed(); })),
      pause_(button("pause_" + name, tr("Pause"), tr("Pause the job, or resume it"),
                    [this] { queue_.toggle_pause(job_); })),
      cancel_(button("cancel_" + name, tr("Cancel"), tr("End the job; what it has written stays"),
                     [this] { queue_.cancel(job_); })) {
  install_layout(this, row_of({{primary(start_), 1}, pause_, cancel_}));
  connect(&queue, &Queue::changed, this, &JobButtons::update_state);
  update_state();
}

void JobButtons::follow(qint64 job) {
  job_ = job;
  update_state();
}

void JobButtons::set_can_start(bool can_start) {
  if (std::exchange(can_start_, can_start) != can_start) update_state();
}

const QueuedJob* JobButtons::job() const { return queue_.find(job_); }

void JobButtons::update_state() {
  const QueuedJob* followed = job();
  const bool is_open = followed && followed->is_open();
  start_->setEnabled(!is_open && can_start_);
  pause_->setEnabled(is_open);
  pause_->setText(is_open && followed->state == JobState::Paused ? tr("Resume") : tr("Pause"));
  cancel_->setEnabled(is_open);
  Q_EMIT changed();
}

}  // namespace overpaint

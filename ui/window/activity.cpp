#include "window/activity.h"

#include <QToolButton>

#include "state/session.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

QToolButton* activity_button(const QString& name, const QString& help) {
  auto* made = make_widget<QToolButton>(name, help);
  made->setAutoRaise(true);
  made->setFocusPolicy(Qt::TabFocus);
  return made;
}

}  // namespace

Activity::Activity(Session& session, QObject* parent)
    : QObject(parent),
      job(activity_button("activity_job", tr("What is running. Press to see the queue"))),
      memory(activity_button("activity_memory",
                             tr("The memory that Overpaint uses. Press to see what occupies it"))),
      session_(session) {
  memory->setText(tr("Memory"));
  // A batch may change hundreds of times a second.
  auto* soon = new QTimer(this);
  soon->setSingleShot(true);
  connect(soon, &QTimer::timeout, this, &Activity::show_job);
  const auto show_soon = [soon] {
    if (!soon->isActive()) soon->start(150);
  };
  connect(&session.queue, &Queue::changed, this, show_soon);
  connect(&session.engine, &EngineClient::progressed, this,
          [this, show_soon](const Progress& progress) {
            progress_ = text_of(progress.text());
            show_soon();
          });
  connect(&session.engine, &EngineClient::progress_ended, this, [this, show_soon] {
    progress_.clear();
    show_soon();
  });
  connect(&session.engine, &EngineClient::status, this, &Activity::show_memory);
  show_job();
}

void Activity::show_job() {
  const QList<QueuedJob>& jobs = session_.queue.jobs();
  const auto running = std::ranges::find_if(jobs, &QueuedJob::is_running);
  const auto paused = std::ranges::count(jobs, JobState::Paused, &QueuedJob::state);
  const QString text = running != jobs.end() ? tr("%1 – %2").arg(running->title, running->summary())
                       : !progress_.isEmpty() ? progress_
                       : paused > 0
                           ? count_text(paused, tr("1 job is paused"), tr("%L1 jobs are paused"))
                           : tr("Nothing is running");
  const QFontMetrics metrics = job->fontMetrics();
  job->setText(
      without_mnemonic(metrics.elidedText(text, Qt::ElideMiddle, 60 * metrics.averageCharWidth())));
}

void Activity::show_memory(const reply::Status& status) {
  memory->setText(
      status.gpu
          ? tr("GPU %1 of %2").arg(size_text(status.gpu->ours), size_text(status.gpu->total))
          : tr("Memory %1 of %2").arg(size_text(status.host.ours), size_text(status.host.total)));
}

}  // namespace overpaint

#include "pages/queue/queue_page.h"

#include <QTimer>

#include "state/queue/queue.h"
#include "widgets/banner.h"
#include "widgets/empty_state.h"
#include "widgets/notice_area.h"
#include "widgets/parts.h"

namespace overpaint {

QueuePage::QueuePage(Queue& queue)
    : queue_(queue),
      view_(make_widget<QTreeView>("queue")),
      summary_(caption("queue_summary")),
      failures_(read_only_text("queue_failures", tr("The selected job's messages and failures"))) {
  view_->setModel(&queue);
  view_->setRootIsDecorated(false);
  view_->setUniformRowHeights(true);
  view_->setStyleSheet("QTreeView::item { padding: 4px; }");
  for (int column = 0; const int characters : {36, 16, 14, 24, 16})
    view_->setColumnWidth(column++, fontMetrics().averageCharWidth() * characters);
  failures_->setMaximumHeight(fontMetrics().lineSpacing() * 8);
  auto* errors = new Banner(Banner::Tone::Error, "queue_errors");
  if (!queue.problem().isEmpty())
    errors->say(tr("%1 The queue will be forgotten when the studio closes.").arg(queue.problem()));

  install_layout(this, column_of({make_buttons(), {view_, 1}, failures_, summary_}), kPageMargins);
  new NoticeArea(this, view_, {errors});
  show_while_empty(
      view_, tr("Batches, caption caches and training runs wait here, and run one after another."),
      {button("queue_new_batch", tr("Set up a batch"), tr("Go to the Batch page"),
              [this] { Q_EMIT batch_requested(0); })});

  // A batch may change hundreds of times a second.
  auto* soon = new QTimer(this);
  soon->setSingleShot(true);
  connect(soon, &QTimer::timeout, this, &QueuePage::update_state);
  connect(&queue, &Queue::changed, this, [soon] {
    if (!soon->isActive()) soon->start(100);
  });
  connect(view_->selectionModel(), &QItemSelectionModel::currentChanged, this,
          &QueuePage::update_state);
  connect(view_, &QTreeView::activated, this, [this] {
    if (queue_.find(current_id())->kind == "generate") Q_EMIT batch_requested(current_id());
  });
  update_state();
}

QLayout* QueuePage::make_buttons() {
  using Test = std::function<bool(const QueuedJob&)>;
  const auto is = [](JobState state) -> Test {
    return [state](const QueuedJob& job) { return job.state == state; };
  };
  const Test has_ended = [](const QueuedJob& job) { return !job.is_open(); };
  auto* row = new QHBoxLayout;
  const auto add = [&](const char* name, const QString& text, const QString& help,
                       const std::function<bool()>& can, const std::function<void()>& act) {
    buttons_.append({button(name, text, help,
                            [this, act] {
                              act();
                              update_state();
                            }),
                     can});
    row->addWidget(buttons_.back().first);
  };
  const auto on_one = [&](const char* name, const QString& text, const QString& help,
                          const Test& is_allowed, const std::function<void(Queue&, qint64)>& act) {
    add(
        name, text, help,
        [=, this] { return queue_.find(current_id()) && is_allowed(*queue_.find(current_id())); },
        [=, this] { act(queue_, current_id()); });
  };
  const auto on_all = [&](const char* name, const QString& text, const QString& help,
                          JobState state, void (Queue::*act)(qint64)) {
    add(
        name, text, help, [=, this] { return std::ranges::any_of(queue_.jobs(), is(state)); },
        [=, this] {
          for (const QueuedJob& job : QList(queue_.jobs())) {
            if (job.state == state) (queue_.*act)(job.id);
          }
        });
  };
  const auto unless_from_api = [](const auto& is_allowed) {
    return [=](const QueuedJob& job) { return is_allowed(job) && !job.is_from_api(); };
  };
  const auto moving = [this](int rows) {
    return [=, this](Queue& queue, qint64 id) {
      queue.move(id, std::max(0, view_->currentIndex().row() + rows));
    };
  };
  on_one("pause_job", tr("Pause"), tr("Stop this job, so that it can be resumed later"),
         unless_from_api(is(JobState::Waiting)), &Queue::pause);
  on_one("resume_job", tr("Resume"), tr("Resume this job"), is(JobState::Paused), &Queue::resume);
  on_one("cancel_job", tr("Cancel"), tr("End this job; what it has written stays"),
         &QueuedJob::is_open, &Queue::cancel);
  on_one("retry_job", tr("Retry"), tr("Run the unfinished part of this job again"),
         unless_from_api(has_ended), &Queue::retry);
  row->addSpacing(12);
  on_one("job_first", tr("Run first"), tr("Move this job to the front"), &QueuedJob::is_open,
         moving(INT_MIN / 2));
  on_one("job_up", tr("Move up"), tr("Move this job one place forward"), &QueuedJob::is_open,
         moving(-1));
  on_one("job_down", tr("Move down"), tr("Move this job one place back"), &QueuedJob::is_open,
         moving(1));
  row->addStretch();
  on_all("pause_all", tr("Pause all"), tr("Pause every waiting job"), JobState::Waiting,
         &Queue::pause);
  on_all("resume_all", tr("Resume all"), tr("Resume every paused job"), JobState::Paused,
         &Queue::resume);
  add(
      "clear_queue", tr("Clear finished"), tr("Take the jobs that have ended off the list"),
      [=, this] { return std::ranges::any_of(queue_.jobs(), has_ended); },
      [this] { queue_.remove_ended(); });
  return row;
}

qint64 QueuePage::current_id() const { return queue_.jobs().value(view_->currentIndex().row()).id; }

void QueuePage::update_state() {
  for (const auto& [each, can_be_pressed] : buttons_) each->setEnabled(can_be_pressed());
  int64_t open = 0;
  double seconds = 0;
  bool is_whole_time = true;
  for (const QueuedJob& job : queue_.jobs()) {
    open += job.is_open() ? 1 : 0;
    if (job.state != JobState::Waiting) continue;
    seconds += job.seconds_left.value_or(0);
    is_whole_time &= job.seconds_left.has_value();
  }
  const QString time = seconds == 0
                           ? ""
                           : (is_whole_time ? tr(", about %1 left") : tr(", at least %1 left"))
                                 .arg(text_of(duration_text(seconds)));
  summary_->setText(open == 0 ? tr("Nothing is waiting.")
                              : count_text(open, tr("1 job to do"), tr("%L1 jobs to do")) + time);

  const QueuedJob* job = queue_.find(current_id());
  QStringList lines{job ? job->message : ""};
  for (const auto& [item, cause] :
       job && !job->is_open() ? queue_.failures_of(job->id) : Failures()) {
    if (lines.size() <= 1000) lines.append(tr("Picture %1: %2").arg(item + 1).arg(text_of(cause)));
  }
  if (const QString text = lines.join('\n'); text != failures_->toPlainText())
    failures_->setPlainText(text);
  failures_->setVisible(!lines.front().isEmpty());
}

}  // namespace overpaint

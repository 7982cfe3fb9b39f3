#include "pages/paint/job_bar.h"

#include <QGridLayout>
#include <QProgressBar>
#include <QToolButton>

#include "state/engine/job.h"
#include "state/text.h"
#include "widgets/actions.h"
#include "widgets/parts.h"

namespace overpaint {
namespace {

constexpr int kProgressSteps = 1000;

QToolButton* wide_button(QAction* action) {
  QToolButton* button = tool_button(action, Qt::ToolButtonTextOnly);
  button->setAutoRaise(false);
  button->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  button->setMinimumHeight(button->fontMetrics().height() * 5 / 2);
  return button;
}

}  // namespace

JobBar::JobBar()
    : generate_action(
          make_action(this, "generate", tr("&Generate"), {"Ctrl+Return"},
                      tr("Paint a picture with these settings, after those that are under way"))),
      live_action(checkable(make_action(
          this, "live", tr("L&ive"), {"Ctrl+L"},
          tr("Generate again after each edit. Only the results that you keep are saved")))),
      cancel_action(make_action(this, "cancel", tr("&Cancel"), {"Esc"},
                                tr("Stop the picture or the download"))),
      progress_(new QProgressBar),
      status_(caption("status")),
      forecast_(caption("forecast")) {
  cancel_action->setEnabled(false);
  progress_->setTextVisible(false);
  progress_->setRange(0, kProgressSteps);
  progress_->setFixedHeight(6);

  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->addWidget(forecast_, 0, 0, 1, 3);
  grid->addWidget(primary(wide_button(generate_action)), 1, 0);
  grid->addWidget(wide_button(live_action), 1, 1);
  grid->addWidget(wide_button(cancel_action), 1, 2);
  grid->addWidget(progress_, 2, 0, 1, 3);
  grid->addWidget(status_, 3, 0, 1, 3);
  for (const int column : {0, 1, 2}) grid->setColumnStretch(column, column == 0 ? 2 : 1);
}

void JobBar::follow(Job* job) {
  progress_text_.clear();
  if (running_++ == 0) {
    status_->clear();
    progress_->setMaximum(0);
  }
  cancel_action->setEnabled(true);
  connect(cancel_action, &QAction::triggered, job, &Job::cancel);
  connect(job, &Job::progress, this, [this](const Progress& progress) {
    progress_text_ = text_of(progress.text());
    show_status();
    progress_->setMaximum(progress.total > 0 ? kProgressSteps : 0);
    if (progress.total == 0) return;
    progress_->setValue(static_cast<int>(kProgressSteps * progress.share()));
  });
  connect(job, &Job::done, status_, &QLabel::clear);
  connect(job, &Job::failed, status_, &QLabel::clear);
  connect(job, &Job::cancelled, this, [this] { status_->setText(tr("Cancelled")); });
  connect(job, &Job::ended, this, [this] {
    if (--running_ > 0) return;
    cancel_action->setEnabled(working_);
    progress_->setMaximum(kProgressSteps);
    progress_->reset();
  });
}

void JobBar::set_position(const QString& position) {
  if (std::exchange(position_, position) != position && !position.isEmpty()) show_status();
}

void JobBar::show_status() {
  QStringList parts{position_, progress_text_};
  parts.removeAll("");
  status_->setText(parts.join(". "));
}

void JobBar::set_forecast(const QString& text) { forecast_->setText(text); }

void JobBar::set_working(bool working) {
  working_ = working;
  cancel_action->setEnabled(working || running_ > 0);
}

}  // namespace overpaint

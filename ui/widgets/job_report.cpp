#include "widgets/job_report.h"

#include "state/engine/job.h"
#include "widgets/notice_area.h"
#include "widgets/parts.h"

namespace overpaint {

JobReport::JobReport(const QString& name)
    : errors(new Banner(Banner::Tone::Error, name + "_errors")),
      notices(new Banner(Banner::Tone::Notice, name + "_notices")),
      progress_(new QWidget),
      status_(muted_paragraph(name + "_progress")),
      cancel_(
          button(name + "_cancel", tr("Cancel"), tr("Stop what this page has started"), [] {})) {
  cancel_->setEnabled(false);
  status_->setWordWrap(false);
  install_layout(progress_, row_of({status_, nullptr, cancel_}));
  QSizePolicy policy = progress_->sizePolicy();
  policy.setRetainSizeWhenHidden(true);
  progress_->setSizePolicy(policy);
  progress_->hide();
  install_layout(this, column_of({progress_}));
}

void JobReport::float_banners(QWidget* page, QWidget* anchor) {
  new NoticeArea(page, anchor, {errors, notices}, Qt::AlignBottom | Qt::AlignHCenter);
}

Job* JobReport::follow(Job* job) {
  connect(job, &Job::notice, notices, &Banner::say);
  return follow_without_notices(job);
}

Job* JobReport::follow_without_notices(Job* job) {
  if (running_++ == 0) {
    errors->clear();
    notices->clear();
  }
  status_->setText(tr("Working…"));
  cancel_->setEnabled(true);
  progress_->show();
  connect(cancel_, &QPushButton::clicked, job, &Job::cancel);
  connect(job, &Job::failed, errors, &Banner::say);

  connect(job, &Job::progress, this,
          [this](const Progress& progress) { status_->setText(text_of(progress.text())); });
  connect(job, &Job::ended, this, [this] {
    if (--running_ > 0) return;
    progress_->hide();
    cancel_->setEnabled(false);
  });
  return job;
}

}  // namespace overpaint

#include "pages/paint/hint_preview.h"

#include "settings/settings.h"
#include "state/background.h"
#include "state/engine/engine_client.h"

namespace overpaint {

void HintPreview::ask(const PreprocessRequest& request, const Artwork& canvas) {
  const Question question{request, canvas};
  // Moving a slider must not start one engine after another when none can be started.
  if (is_repeated(question) || engine_.process_id() == 0) return;
  latest_ = question;
  is_waiting_ = true;
  if (!is_busy_) start_next();
}

void HintPreview::clear() {
  if (job_) job_->cancel();
  is_waiting_ = false;
  if (std::exchange(latest_, std::nullopt)) Q_EMIT made({});
}

bool HintPreview::is_repeated(const Question& question) const {
  if (!latest_ || settings_to_json(question.request) != settings_to_json(latest_->request))
    return false;
  const std::optional<PictureFile>& own = question.request.image;
  return own ? own->bytes == latest_->request.image.value().bytes
             : question.canvas.picture_version() == latest_->canvas.picture_version();
}

void HintPreview::start_next() {
  is_busy_ = std::exchange(is_waiting_, false);
  if (!is_busy_) return;
  const auto with_picture = [question = latest_.value()] {
    PreprocessRequest request = question.request;
    if (!request.image) request.image = {"canvas", question.canvas.picture_file()};
    return request;
  };
  const auto show = [this](const reply::Hint& hint) {
    if (latest_) Q_EMIT made(QImage::fromData(QByteArrayView(*hint.attachments.at(0)), "png"));
  };
  const auto fail = [this](const QString& cause) {
    Q_EMIT made({});
    if (latest_ && !is_waiting_) Q_EMIT failed(cause);
  };
  const auto submit = [=, this](const PreprocessRequest& request) {
    job_ = engine_.submit(jobs::kPreprocess, request, this, show);
    connect(job_, &Job::failed, this, fail);
    connect(job_, &Job::ended, this, &HintPreview::start_next);
    if (request.kind == "depth") Q_EMIT slow_job_started(job_);
  };
  in_background(this, with_picture, submit, [=, this](const QString& cause) {
    fail(cause);
    start_next();
  });
}

}  // namespace overpaint

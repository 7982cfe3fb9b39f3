#include "paint/generator.h"

#include "engine/engine_client.h"
#include "settings/settings.h"
#include "widgets/background.h"

namespace overpaint {

void Generator::start(const Request& request, const Artwork& artwork) {
  set_busy(true);
  waiting_.clear();
  if (job_) job_->cancel();
  is_preparing_ = true;
  const auto finish = [this, number = ++latest_](const std::vector<Request>& batches,
                                                 const QString& cause) {
    if (number != latest_) return;
    is_preparing_ = false;
    waiting_.assign(batches.rbegin(), batches.rend());
    if (!cause.isEmpty()) Q_EMIT failed(cause);
    submit_next();
  };
  in_background(
      this, [=] { return split_into_batches(artwork.attached_to(request)); },
      [finish](const std::vector<Request>& batches) { finish(batches, ""); },
      [finish](const QString& cause) { finish({}, cause); });
}

void Generator::cancel() {
  ++latest_;
  is_preparing_ = false;
  waiting_.clear();
  job_ ? job_->cancel() : set_busy(false);
}

void Generator::submit_next() {
  if (job_ || is_preparing_) return;
  if (waiting_.empty()) return set_busy(false);
  const Request batch = std::move(waiting_.back());
  waiting_.pop_back();
  job_ = engine_.submit("generate", batch);
  Q_EMIT job_started(job_);
  connect(job_, &Job::done, this, [this, batch](const Message& answer) {
    Request resolved = settings_from_json(answer.body.at("settings"));
    resolved.image = batch.image;
    resolved.mask = batch.mask;
    for (size_t index = 0; index < answer.attachments.size(); ++index) {
      Q_EMIT made({answer.attachments[index], nth_picture(resolved, index)},
                  answer.body.at("stages"));
    }
  });
  connect(job_, &Job::failed, this, [this] { waiting_.clear(); });
  connect(job_, &Job::ended, this, [this] {
    job_ = nullptr;
    submit_next();
  });
}

void Generator::set_busy(bool busy) {
  if (std::exchange(is_busy_, busy) != busy) Q_EMIT busy_changed();
}

}  // namespace overpaint

#include "state/generator.h"

#include "settings/settings.h"
#include "state/background.h"
#include "state/engine/engine_client.h"

namespace overpaint {

void Generator::cancel() {
  tasks_.clear();
  if (job_) job_->cancel();
  submit_next();
}

void Generator::add(const Request& request, const Origin& origin) {
  if (origin.is_live) {
    if (job_ && running_->origin.artwork) job_->cancel();
    std::erase_if(tasks_, [](const auto& task) { return task->origin.artwork.has_value(); });
    made_ = in_job_ = 0;
  }
  const auto task =
      std::make_shared<Task>(Task{origin, request.count.value_or(request.batch.value_or(1))});
  tasks_.push_back(task);
  set_busy(true);
  in_background(
      this,
      [=] {
        return split_into_batches(origin.artwork ? with_canvas(request, *origin.artwork) : request);
      },
      [this, task](const std::vector<Request>& batches) {
        task->batches.assign(batches.begin(), batches.end());
        task->is_ready = true;
        submit_next();
      },
      [this, task](const QString& cause) {
        if (std::erase(tasks_, task) > 0) Q_EMIT failed(cause);
        submit_next();
      });
}

void Generator::submit_next() {
  if (job_) return;
  running_.reset();
  if (tasks_.empty()) return set_busy(false);
  if (!tasks_.front()->is_ready) return;
  running_ = tasks_.front();
  const Request batch = std::move(running_->batches.front());
  running_->batches.pop_front();
  in_job_ = batch.count.value_or(batch.batch.value_or(1));
  running_->waiting -= in_job_;
  if (running_->batches.empty()) tasks_.pop_front();
  job_ = engine_.submit(
      jobs::kGenerate, batch, this, [this, batch](const reply::Generation& generated) {
        Request resolved = generated.settings;
        copy_pictures(resolved, batch);
        for (size_t index = 0; const Blob& png : generated.attachments) {
          Q_EMIT made({png, nth_picture(resolved, index++), automatic_settings(batch)},
                      generated.stages, running_->origin);
        }
        made_ += in_job_;
      });
  Q_EMIT job_started(job_);
  connect(job_, &Job::failed, this, [this] { std::erase(tasks_, running_); });
  connect(job_, &Job::ended, this, [this] {
    job_ = nullptr;
    submit_next();
  });
}

QString Generator::position() const {
  int total = made_ + in_job_;
  for (const auto& task : tasks_) total += task->waiting;
  if (!job_ || total < 2) return "";
  return in_job_ > 1 ? tr("Pictures %1 to %2 of %3").arg(made_ + 1).arg(made_ + in_job_).arg(total)
                     : tr("Picture %1 of %2").arg(made_ + 1).arg(total);
}

void Generator::set_busy(bool busy) {
  if (!busy) made_ = 0;
  if (std::exchange(is_busy_, busy) != busy) Q_EMIT busy_changed();
}

}  // namespace overpaint

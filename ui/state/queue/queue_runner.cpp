#include "state/queue/queue_runner.h"

#include "batch/outputs.h"
#include "settings/controls.h"
#include "state/background.h"
#include "state/gallery/gallery.h"
#include "state/store/preferences.h"
#include "state/text.h"

namespace overpaint {

/// The next picture of a batch. If `number` equals the batch's size, the batch is finished.
struct QueueRunner::PictureTask {
  std::shared_ptr<const Batch> batch;
  int64_t number = 0;
  BatchItem item = {};
  Request request = {};
  std::string problem = {};
  /// The previous picture, whose record shows whether the weights have changed since.
  std::optional<BatchItem> previous = {};
  bool is_done = false;
};

template <class Kind>
void QueueRunner::submit(Kind kind, typename Kind::Body request,
                         const std::function<void(const typename Kind::Reply&)>& done,
                         const std::function<void(const QString&)>& failed) {
  fill_unset(request, preferences_.engine_settings());
  job_ = engine_.submit(kind, request, this, done, Previews::Off);
  watch_job(failed);
}

QueueRunner::QueueRunner(Queue& queue, EngineClient& engine, Gallery& gallery,
                         const Preferences& preferences, QObject* parent)
    : QObject(parent),
      queue_(queue),
      engine_(engine),
      gallery_(gallery),
      preferences_(preferences) {
  connect(&queue_, &Queue::changed, this, &QueueRunner::advance, Qt::QueuedConnection);
}

qint64 QueueRunner::add(const Batch& batch, const std::string& frozen) {
  return queue_.add("generate", text_of(batch.preset().name), frozen, batch.size());
}

qint64 QueueRunner::add(const std::string& kind, const QString& title, const RequestView& request) {
  return queue_.add(kind, title, json_text(settings_to_json(request)), 0);
}

void QueueRunner::hold(bool held) {
  is_held_ = held;
  advance();
}

bool QueueRunner::is_wanted() const {
  const QueuedJob* job = queue_.find(current_);
  return job && job->state == JobState::Waiting && (!is_held_ || (job_ && job->kind == "generate"));
}

void QueueRunner::advance() {
  if (current_ != 0) {
    if (job_ && !is_wanted()) std::exchange(job_, nullptr)->cancel();
    return;
  }
  const auto next = std::ranges::find_if(queue_.jobs(), [](const QueuedJob& each) {
    return each.state == JobState::Waiting && !each.is_from_api();
  });
  if (is_held_ || next == queue_.jobs().end()) return;
  const QueuedJob& job = *next;
  current_ = job.id;
  task_time_ = {};
  queue_.update(current_, [](QueuedJob& running) { running.is_running = true; });
  if (job.kind == "generate") return prepare_picture(job);
  run_other_job(job);
}

void QueueRunner::prepare_picture(const QueuedJob& job) {
  if (std::exchange(batch_id_, job.id) != job.id) {
    batch_.reset();
    seconds_per_picture_.reset();
  }
  const auto find_task = [batch = batch_, spec = batch_ ? "" : queue_.spec_of(job.id),
                          first = job.done] {
    PictureTask task{
        batch ? batch
              : std::make_shared<const Batch>(Batch::thaw(Config::parse(spec, "the queue"))),
        first};
    const auto item_in = [&](int64_t number) {
      return task.batch->item(task.batch->index_in_turn(number));
    };
    if (first < task.batch->size()) task.item = item_in(first);
    if (first > 0) task.previous = item_in(first - 1);
    return task;
  };
  in_background(
      this, find_task, [this](const PictureTask& task) { hash_weights(task); },
      [this](const QString& cause) { end_job(false, cause); });
}

void QueueRunner::hash_weights(const PictureTask& found) {
  if (found.number == found.batch->size() || !is_wanted()) return paint(found);
  const auto task = std::make_shared<PictureTask>(found);
  const auto ask_for = [&](BatchItem* item) {
    Request request = item->request;
    remove_control_pictures(request);
    fill_unset(request, preferences_.engine_settings());
    return engine_.submit(jobs::kWeights, request, this, [task, item](const reply::Weights& hash) {
      item->weights = hash.weights;
    });
  };
  if (task->previous) ask_for(&*task->previous);
  Job* last = job_ = ask_for(&task->item);
  const auto proceed = [this, task] {
    job_ = nullptr;
    check_files(*task);
  };
  connect(last, &Job::done, this, proceed);
  // An older engine has no such job, and the names of the weights are then compared.
  connect(last, &Job::failed, this, proceed);
  connect(last, &Job::cancelled, this, &QueueRunner::release);
}

void QueueRunner::check_files(const PictureTask& hashed) {
  const auto check = [hashed] {
    PictureTask task = hashed;
    if (task.previous) {
      task.previous->request.overwrite.reset();
      check_weights_are_the_same(*task.previous);
    }
    check_weights_are_the_same(task.item);
    // The grid and the manifest have no engine to ask, so the names must agree as well.
    BatchItem by_names = task.item;
    by_names.weights.clear();
    task.is_done = finished_record(task.item) && finished_record(by_names);
    if (task.is_done) return task;
    try {
      check_way_is_clear(task.item);
      task.request = task.item.load();
    } catch (const Error& error) {
      task.problem = error.what();
    }
    return task;
  };
  in_background(
      this, check, [this](const PictureTask& task) { paint(task); },
      [this](const QString& cause) { end_job(false, cause); });
}

void QueueRunner::paint(const PictureTask& task) {
  batch_ = task.batch;
  queue_.update(current_, [&](QueuedJob& job) { job.done = task.number; });
  if (!is_wanted()) return release();
  if (task.number == batch_->size()) return finish_batch();
  if (task.is_done || !task.problem.empty()) return end_picture(task.item, text_of(task.problem));
  if (!task.item.notice.empty()) Q_EMIT noticed(current_, text_of(task.item.notice));
  submit(jobs::kGenerate, task.request,
         std::bind_front(&QueueRunner::save_picture, this, task.item, task.request),
         std::bind_front(&QueueRunner::end_picture, this, task.item));
}

void QueueRunner::save_picture(const BatchItem& item, const Request& asked,
                               const reply::Generation& generated) {
  const auto is_disk_full = std::make_shared<bool>(false);
  const auto save = [=] {
    Request resolved = generated.settings;
    copy_pictures(resolved, asked);
    try {
      save_outputs(item, *generated.attachments.at(0),
                   generated.attachments.size() > 1 ? *generated.attachments[1] : "", resolved);
    } catch (const DiskFull&) {
      *is_disk_full = true;
      throw;
    }
    GalleryEntry entry =
        entry_without_files({generated.attachments[0], resolved, automatic_settings(asked)},
                            QDateTime::currentDateTime());
    if (files_of(item).back() == item.output)
      std::tie(entry.file, entry.input, entry.mask) = std::tie(item.output, item.image, item.mask);
    for (const PictureFile& reference : references_of(item.request))
      entry.references.push_back(fs::absolute(reference.name));
    return entry;
  };
  const auto list = [this, item](const GalleryEntry& entry) {
    gallery_.add(entry);
    seconds_per_picture_ =
        std::lerp(seconds_per_picture_.value_or(task_time_.seconds()), task_time_.seconds(), 0.3);
    end_picture(item, "");
  };
  in_background(this, save, list, [=, this](const QString& cause) {
    // Every later picture would fail in the same way.
    if (*is_disk_full) return pause_for(cause);
    end_picture(item, cause);
  });
}

void QueueRunner::pause_for(const QString& cause) {
  queue_.update(current_, [&](QueuedJob& job) { job.message = cause; });
  queue_.pause(current_);
  Q_EMIT paused(cause);
  release();
}

void QueueRunner::end_picture(const BatchItem& item, const QString& failure) {
  // Without a record of the failure, the batch would end as if the picture were there.
  if (!failure.isEmpty() && !queue_.add_failure(current_, item.index, failure))
    return pause_for(failure);
  queue_.update(current_, [&](QueuedJob& job) {
    ++job.done;
    job.engine_crashes = 0;
    if (seconds_per_picture_)
      job.seconds_left = *seconds_per_picture_ * static_cast<double>(job.total - job.done);
    if (!failure.isEmpty()) job.message = failure;
  });
  Q_EMIT picture_done(current_, item.index);
  release();
}

void QueueRunner::finish_batch() {
  const Failures failures = queue_.failures_of(current_);
  const auto done = [this, failures](const Json&) {
    if (failures.empty()) return end_job(true, tr("In %1").arg(text_of(batch_->folder().string())));
    queue_.update(current_, [&](QueuedJob& job) {
      job.state = JobState::Failed;
      job.done = job.total - std::ssize(failures);
      job.message = tr("%1 failed. %2")
                        .arg(count_text(std::ssize(failures), tr("1 picture"), tr("%L1 pictures")),
                             text_of(failures.begin()->second));
    });
    release();
  };
  in_background(
      this, [batch = batch_, failures] { return write_summary(*batch, failures); }, done,
      [this](const QString& cause) { end_job(false, cause); });
}

void QueueRunner::run_other_job(const QueuedJob& job) try {
  const AnyRequest request = queue_.request_of(job.id);
  const auto fail = [this](const QString& cause) { end_job(false, cause); };
  const auto succeed = [this](const auto&) { end_job(true, ""); };
  const auto end_training = [this](const reply::Training& report) {
    const auto pairs = report.pairs.value_or(reply::Training::Pairs());
    end_with_problems(true, pairs.problem_count, pairs.problems);
  };
  if (const auto* embed = std::get_if<EmbedRequest>(&request)) {
    submit(jobs::kEmbed, *embed, std::bind_front(&QueueRunner::end_embedding, this), fail);
  } else if (const auto* train = std::get_if<TrainRequest>(&request)) {
    submit(jobs::kTrain, *train, end_training, fail);
  } else if (const auto* tune = std::get_if<TuneRequest>(&request)) {
    submit(jobs::kTune, *tune, succeed, fail);
  } else if (const auto* quantize = std::get_if<QuantizeRequest>(&request)) {
    submit(jobs::kQuantize, *quantize, succeed, fail);
  } else {
    submit(jobs::kCompileGraphs, convert_request<CompileRequest>(request), succeed, fail);
  }
  connect(job_, &Job::progress, this, [this](const Progress& progress) {
    Q_EMIT progressed(current_, progress);
    if (progress.stage != queue_.find(current_)->kind) return;
    queue_.update(current_, [&](QueuedJob& own) {
      // After a pause the engine counts only what is left.
      own.total = std::max(own.total, progress.total);
      own.done = own.total - progress.total + progress.done;
      own.seconds_left = progress.seconds_left;
    });
  });
} catch (const InputError& error) {
  end_job(false, error.what());
}

void QueueRunner::end_embedding(const reply::Embedding& report) {
  Q_EMIT embedded(current_, report);
  if (report.problem_count == 0) return end_job(true, "");
  // An item that cannot be read is skipped, and the work on the others counts as done.
  const int64_t written = report.work ? report.work->written : 0;
  const int64_t wanted = report.files.missing + report.files.damaged + report.files.stale;
  const bool succeeded = report.captions.found > 0 && written >= wanted;
  queue_.update(current_, [&](QueuedJob& job) {
    job.done = succeeded ? report.captions.found : written;
    job.total = job.done + report.problem_count;
  });
  end_with_problems(succeeded, report.problem_count, report.problems);
}

void QueueRunner::end_with_problems(bool succeeded, int64_t count, const Texts& problems) {
  if (problems.empty()) return end_job(succeeded, "");
  const QString summary = succeeded ? tr("Skipped %1. %2") : tr("%1 could not be done. %2");
  end_job(succeeded,
          summary.arg(count_text(count, tr("1 item"), tr("%L1 items")), text_of(problems.front())));
}

void QueueRunner::watch_job(const std::function<void(const QString&)>& failed) {
  Job* job = job_;
  connect(job, &Job::done, this, [this] { crashes_in_a_row_ = 0; });
  connect(job, &Job::cancelled, this, &QueueRunner::release);
  connect(job, &Job::notice, this, [this](const QString& text) { Q_EMIT noticed(current_, text); });
  connect(job, &Job::failed, this, [this, job, failed](const QString& cause) {
    crashes_in_a_row_ = job->engine_was_lost ? crashes_in_a_row_ + 1 : 0;
    // If the engine dies on one picture after another, the fault is the engine's and the job is
    // paused.
    const bool keeps_crashing = crashes_in_a_row_ > 3;
    if (!job->engine_was_lost || (queue_.find(current_)->engine_crashes > 0 && !keeps_crashing))
      return failed(cause);
    queue_.update(current_, [&](QueuedJob& own) {
      own.engine_crashes = keeps_crashing ? 0 : 1;
      own.message = cause;
    });
    if (keeps_crashing) {
      queue_.pause(current_);
      crashes_in_a_row_ = 0;
    }
    release();
  });
}

void QueueRunner::end_job(bool succeeded, const QString& message) {
  queue_.update(current_, [&](QueuedJob& job) {
    job.state = succeeded ? JobState::Done : JobState::Failed;
    job.message = message;
  });
  release();
}

void QueueRunner::release() {
  job_ = nullptr;
  queue_.update(std::exchange(current_, 0), [](QueuedJob& job) { job.is_running = false; });
}

}  // namespace overpaint

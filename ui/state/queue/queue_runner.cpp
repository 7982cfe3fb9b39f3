#include "state/queue/queue_runner.h"

#include "batch/outputs.h"
#include "state/background.h"
#include "state/gallery/gallery.h"
#include "state/store/preferences.h"
#include "state/text.h"

namespace overpaint {

/// The next picture; none if `number` has reached the batch's size.
struct QueueRunner::Turn {
  std::shared_ptr<const Batch> batch;
  int64_t number = 0;
  BatchItem item = {};
  Request request = {};
  std::string problem = {};
  /// The picture of the turn before, whose record shows whether the weights have changed since.
  std::optional<BatchItem> previous = {};
  bool is_done = false;
};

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
  const auto next = std::ranges::find(queue_.jobs(), JobState::Waiting, &QueuedJob::state);
  if (is_held_ || next == queue_.jobs().end()) return;
  const QueuedJob& job = *next;
  current_ = job.id;
  turn_time_ = {};
  queue_.update(current_, [](QueuedJob& running) { running.is_running = true; });
  job.kind == "generate" ? prepare_picture(job) : run_whole(job);
}

void QueueRunner::prepare_picture(const QueuedJob& job) {
  if (std::exchange(batch_id_, job.id) != job.id) {
    batch_.reset();
    pace_.reset();
  }
  const auto find_turn = [batch = batch_, spec = batch_ ? "" : queue_.spec_of(job.id),
                          first = job.done] {
    Turn turn{batch ? batch
                    : std::make_shared<const Batch>(Batch::thaw(Config::parse(spec, "the queue"))),
              first};
    const auto item_in = [&](int64_t number) {
      return turn.batch->item(turn.batch->index_in_turn(number));
    };
    if (first < turn.batch->size()) turn.item = item_in(first);
    if (first > 0) turn.previous = item_in(first - 1);
    return turn;
  };
  in_background(
      this, find_turn, [this](const Turn& turn) { hash_weights(turn); },
      [this](const QString& cause) { end_job(false, cause); });
}

void QueueRunner::hash_weights(const Turn& found) {
  if (found.number == found.batch->size() || !is_wanted()) return paint(found);
  const auto turn = std::make_shared<Turn>(found);
  const auto ask_for = [&](BatchItem* item) {
    Request request = item->request;
    fill_unset(request, preferences_.engine_settings());
    Job* job = engine_.submit("weights", request);
    connect(job, &Job::done, this, [turn, item](const Message& answer) {
      item->weights = answer.body.value("weights", "");
    });
    return job;
  };
  if (turn->previous) ask_for(&*turn->previous);
  Job* last = job_ = ask_for(&turn->item);
  const auto go_on = [this, turn] {
    job_ = nullptr;
    check_files(*turn);
  };
  connect(last, &Job::done, this, go_on);
  // An older engine has no such job, and the names of the weights are then compared.
  connect(last, &Job::failed, this, go_on);
  connect(last, &Job::cancelled, this, &QueueRunner::release);
}

void QueueRunner::check_files(const Turn& hashed) {
  const auto check = [hashed] {
    Turn turn = hashed;
    if (turn.previous) {
      turn.previous->request.overwrite.reset();
      check_weights_are_the_same(*turn.previous);
    }
    check_weights_are_the_same(turn.item);
    // The grid and the manifest have no engine to ask, so the names must agree as well.
    BatchItem by_names = turn.item;
    by_names.weights.clear();
    turn.is_done = finished_record(turn.item) && finished_record(by_names);
    if (turn.is_done) return turn;
    try {
      check_way_is_clear(turn.item);
      turn.request = turn.item.load();
    } catch (const Error& error) {
      turn.problem = error.what();
    }
    return turn;
  };
  in_background(
      this, check, [this](const Turn& turn) { paint(turn); },
      [this](const QString& cause) { end_job(false, cause); });
}

void QueueRunner::paint(const Turn& turn) {
  batch_ = turn.batch;
  queue_.update(current_, [&](QueuedJob& job) { job.done = turn.number; });
  if (!is_wanted()) return release();
  if (turn.number == batch_->size()) return sum_up();
  if (turn.is_done || !turn.problem.empty()) return end_turn(turn.item, text_of(turn.problem));
  if (!turn.item.notice.empty()) Q_EMIT noticed(current_, text_of(turn.item.notice));
  Job* job = submit("generate", turn.request,
                    [this, item = turn.item](const QString& cause) { end_turn(item, cause); });
  connect(job, &Job::done, this,
          [this, turn](const Message& answer) { save_picture(turn.item, turn.request, answer); });
}

void QueueRunner::save_picture(const BatchItem& item, const Request& asked, const Message& answer) {
  const auto is_disk_full = std::make_shared<bool>(false);
  const auto save = [=] {
    Request resolved = settings_from_json(answer.body.at("settings"));
    resolved.image = asked.image;
    resolved.mask = asked.mask;
    try {
      save_outputs(item, *answer.attachments.at(0),
                   answer.attachments.size() > 1 ? *answer.attachments[1] : "", resolved);
    } catch (const DiskFull&) {
      *is_disk_full = true;
      throw;
    }
    Kept kept = kept_without_files({answer.attachments[0], resolved, left_automatic(asked)},
                                   QDateTime::currentDateTime());
    if (files_of(item).back() == item.output)
      std::tie(kept.file, kept.input, kept.mask) = std::tie(item.output, item.image, item.mask);
    return kept;
  };
  const auto list = [this, item](const Kept& kept) {
    gallery_.add(kept);
    pace_ = std::lerp(pace_.value_or(turn_time_.seconds()), turn_time_.seconds(), 0.3);
    end_turn(item, "");
  };
  in_background(this, save, list, [=, this](const QString& cause) {
    // Every later picture would be painted in vain.
    if (*is_disk_full) return pause_for(cause);
    end_turn(item, cause);
  });
}

void QueueRunner::pause_for(const QString& cause) {
  queue_.update(current_, [&](QueuedJob& job) { job.message = cause; });
  queue_.pause(current_);
  Q_EMIT paused(cause);
  release();
}

void QueueRunner::end_turn(const BatchItem& item, const QString& failure) {
  // Without a record of the failure, the batch would end as if the picture were there.
  if (!failure.isEmpty() && !queue_.add_failure(current_, item.index, failure))
    return pause_for(failure);
  queue_.update(current_, [&](QueuedJob& job) {
    ++job.done;
    job.deaths = 0;
    if (pace_) job.seconds_left = *pace_ * static_cast<double>(job.total - job.done);
    if (!failure.isEmpty()) job.message = failure;
  });
  Q_EMIT picture_done(current_, item.index);
  release();
}

void QueueRunner::sum_up() {
  const Failures failures = queue_.failures_of(current_);
  const auto done = [this, failures](const Json&) {
    if (failures.empty()) return end_job(true, tr("In %1").arg(text_of(batch_->folder().string())));
    queue_.update(current_, [&](QueuedJob& job) {
      job.state = JobState::Failed;
      job.done = job.total - std::ssize(failures);
      job.message =
          tr("%1 failed. %2")
              .arg(text_of(counted(failures.size(), "picture")), text_of(failures.begin()->second));
    });
    release();
  };
  in_background(
      this, [batch = batch_, failures] { return write_summary(*batch, failures); }, done,
      [this](const QString& cause) { end_job(false, cause); });
}

void QueueRunner::run_whole(const QueuedJob& job) try {
  const AnyRequest request = queue_.request_of(job.id);
  Job* running = submit(job.kind, request, [this](const QString& cause) { end_job(false, cause); });
  connect(running, &Job::progress, this, [this](const Progress& progress) {
    Q_EMIT progressed(current_, progress);
    if (progress.stage != queue_.find(current_)->kind) return;
    queue_.update(current_, [&](QueuedJob& own) {
      // After a pause the engine counts only what is left.
      own.total = std::max(own.total, progress.total);
      own.done = own.total - progress.total + progress.done;
      own.seconds_left = progress.seconds_left;
    });
  });
  connect(running, &Job::done, this, [this](const Message& answer) {
    Q_EMIT reported(current_, answer.body);
    end_with_report(answer.body);
  });
} catch (const InputError& error) {
  end_job(false, error.what());
}

void QueueRunner::end_with_report(const Json& report) {
  const auto problems = report.value("problem_count", int64_t{0});
  if (problems == 0) return end_job(true, "");
  // An item that cannot be read is skipped, and the work on the others counts as done.
  bool succeeded = true;
  if (queue_.find(current_)->kind == "embed") {
    const auto written = report.value("written", int64_t{0});
    const auto found = report.at("captions").at("found").get<int64_t>();
    int64_t wanted = 0;
    for (const char* condition : {"missing", "damaged", "stale"})
      wanted += report.at("files").at(condition).get<int64_t>();
    succeeded = found > 0 && written >= wanted;
    queue_.update(current_, [&](QueuedJob& job) {
      job.done = succeeded ? found : written;
      job.total = job.done + problems;
    });
  }
  end_job(succeeded, (succeeded ? tr("Skipped %1. %2") : tr("%1 could not be done. %2"))
                         .arg(text_of(counted(problems, "item")),
                              text_of(report.at("problems").at(0).get<std::string>())));
}

Job* QueueRunner::submit(const std::string& type, AnyRequest request,
                         const std::function<void(const QString&)>& failed) {
  fill_unset(request, preferences_.engine_settings());
  Job* job = job_ = engine_.submit(type, request, {{"previews", false}});
  connect(job, &Job::done, this, [this] { losses_in_a_row_ = 0; });
  connect(job, &Job::cancelled, this, &QueueRunner::release);
  connect(job, &Job::notice, this, [this](const QString& text) { Q_EMIT noticed(current_, text); });
  connect(job, &Job::failed, this, [this, job, failed](const QString& cause) {
    losses_in_a_row_ = job->engine_was_lost ? losses_in_a_row_ + 1 : 0;
    // An engine that dies on one picture after another is at fault, and not they.
    const bool is_hopeless = losses_in_a_row_ > 3;
    if (!job->engine_was_lost || (queue_.find(current_)->deaths > 0 && !is_hopeless))
      return failed(cause);
    queue_.update(current_, [&](QueuedJob& own) {
      own.deaths = is_hopeless ? 0 : 1;
      own.message = cause;
    });
    if (is_hopeless) queue_.pause(current_);
    if (is_hopeless) losses_in_a_row_ = 0;
    release();
  });
  return job;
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

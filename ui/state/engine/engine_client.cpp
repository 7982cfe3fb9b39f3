#include "state/engine/engine_client.h"

#include <csignal>
#include <iostream>

#include "base/errors.h"
#include "state/text.h"

namespace overpaint {
namespace {

void check_protocol(const reply::Hello& hello) {
  if (hello.protocol == kProtocolVersion) return;
  throw Error("The engine speaks version ", hello.protocol,
              " of the protocol and this studio version ", kProtocolVersion,
              ", so install the same Overpaint for both.");
}

/// Emits the signal for a job's last message.
void report_outcome(Job& job, const Message& message) try {
  if (message.type == "cancelled") return Q_EMIT job.cancelled();
  if (message.type == "failed") {
    const auto failure = read_reply<reply::Failed>(message);
    job.downloads = failure.downloads.value_or(job.downloads);
    job.had_wrong_input = failure.wrong_input;
    return Q_EMIT job.failed(text_of(failure.error));
  }
  job.handle_reply(message);
  Q_EMIT job.done();
} catch (const std::exception& error) {
  Q_EMIT job.failed(text_of(explain(error)));
}

}  // namespace

EngineClient::EngineClient(QStringList command, std::chrono::milliseconds timeout)
    : command_(std::move(command)) {
  watchdog_.setInterval(timeout);
  connect(&watchdog_, &QTimer::timeout, this,
          [this] { shut_down(tr("The engine stopped answering.")); });
  connect(&status_timer_, &QTimer::timeout, this, [this] { send({"status"}); });
  status_timer_.start(500);
}

EngineClient::~EngineClient() {
  for (QProcess* killed : findChildren<QProcess*>()) {
    if (killed != process_) killed->waitForFinished(1000);
  }
  if (!process_) return;
  process_->disconnect(this);
  process_->closeWriteChannel();
  if (process_->waitForFinished(200)) return;
  process_->kill();
  process_->waitForFinished();
}

Job* EngineClient::submit_message(Message message, Previews previews) {
  const int64_t id = message.job = ++last_id_;
  Job* job = jobs_[id] = new Job(this);
  connect(job, &Job::cancel_requested, this, [this, id] {
    if (jobs_.contains(id)) cancel(id);
  });
  if (!process_) start();
  if (previews == Previews::Off) message.body["previews"] = false;
  send(message);
  // These jobs change nothing in memory, and there may be very many of them.
  const bool is_lookup =
      message.type == jobs::kThumbnail.name || message.type == jobs::kReadPrompts.name ||
      message.type == jobs::kReadPromptsAsText.name || message.type == jobs::kFirstStep.name;
  if (!is_lookup && previews == Previews::On)
    connect(job, &Job::ended, this, [this] { send({"status"}); });
  return job;
}

void EngineClient::start() {
  process_ = new QProcess(this);
  connect(process_, &QProcess::readyReadStandardOutput, this, &EngineClient::read_messages);
  connect(process_, &QProcess::bytesWritten, this, &EngineClient::write_some);
  connect(process_, &QProcess::readyReadStandardError, this, [this] {
    const QByteArray errors = process_->readAllStandardError();
    std::cerr << errors.toStdString();
    last_errors_ = (last_errors_ + errors).right(400);
  });
  connect(process_, &QProcess::finished, this, [this](int code, QProcess::ExitStatus status) {
    shut_down(cause_of_exit(code, status));
  });
  // Queued, because a missing program is reported before the caller has its job.
  connect(
      process_, &QProcess::errorOccurred, this,
      [this](QProcess::ProcessError error) {
        if (error != QProcess::FailedToStart || !process_) return;
        shut_down(tr("The engine could not be started with \"%1\": %2.")
                      .arg(command_.join(' '), process_->errorString()));
      },
      Qt::QueuedConnection);
  process_->start(command_.value(0), command_.mid(1));
  watchdog_.start();
}

void EngineClient::restart(const QStringList& command) {
  command_ = command;
  if (process_) shut_down(tr("The engine was restarted."));
}

void EngineClient::send(const Message& message) {
  if (!process_) return;
  unsent_.push_back(make_blob(frame_header(message)));
  unsent_.insert(unsent_.end(), message.attachments.begin(), message.attachments.end());
  write_some();
}

/// Writes in pieces, because copying a whole photograph at once would stall the window.
void EngineClient::write_some() {
  while (!unsent_.empty() && process_->isWritable() && process_->bytesToWrite() < kMebibyte) {
    const std::string_view piece =
        std::string_view(*unsent_.front()).substr(sent_bytes_, kMebibyte);
    process_->write(piece.data(), std::ssize(piece));
    sent_bytes_ += piece.size();
    if (sent_bytes_ < unsent_.front()->size()) continue;
    unsent_.pop_front();
    sent_bytes_ = 0;
  }
}

void EngineClient::cancel(int64_t id) {
  send({"cancel", id});
  // Heartbeats continue while a job hangs, so a cancellation needs its own timeout. A job that
  // waits behind another is not expected to answer.
  QTimer::singleShot(watchdog_.interval(), jobs_.at(id), [this, id] {
    if (jobs_.begin()->first == id) shut_down(tr("The engine did not stop when it was asked to."));
  });
}

void EngineClient::read_messages() try {
  watchdog_.start();
  reader_.feed(process_->readAllStandardOutput().toStdString());
  while (const auto message = reader_.next()) dispatch(*message);
} catch (const std::exception& error) {
  shut_down(text_of(explain(error)));
}

void EngineClient::dispatch(const Message& message) {
  if (message.type == "hello") check_protocol(read_reply<reply::Hello>(message));
  if (message.type == "status") Q_EMIT status(read_reply<reply::Status>(message));
  const auto found = jobs_.find(message.job);
  if (found == jobs_.end()) return;
  Job& job = *found->second;
  if (message.type == "progress") {
    const auto progress = read_reply<Progress>(message);
    connect(&job, &Job::ended, this, &EngineClient::progress_ended, Qt::UniqueConnection);
    Q_EMIT job.progress(progress);
    Q_EMIT progressed(progress);
  } else if (message.type == "notice") {
    Q_EMIT job.notice(text_of(read_reply<reply::Notice>(message).text));
  } else if (message.type == "preview") {
    Q_EMIT job.preview(QImage::fromData(QByteArrayView(*message.attachments.at(0)), "png"));
  } else if (message.type == "done" || message.type == "failed" || message.type == "cancelled") {
    report_outcome(job, message);
    end(message.job);
  }
}

void EngineClient::end(int64_t id) {
  Job* job = jobs_.extract(id).mapped();
  Q_EMIT job->ended();
  job->deleteLater();
}

QString EngineClient::cause_of_exit(int code, QProcess::ExitStatus status) const {
  if (status == QProcess::CrashExit && code == SIGKILL) {
    return tr("The engine was killed, perhaps because memory ran out.");
  }
  const QString last_line = QString::fromUtf8(last_errors_).trimmed().section('\n', -1);
  const QString event = status == QProcess::CrashExit ? tr("The engine crashed with signal %1.")
                                                      : tr("The engine exited with status %1.");
  return (event.arg(code) + ' ' + last_line).trimmed();
}

void EngineClient::shut_down(const QString& cause) {
  watchdog_.stop();
  QProcess* process = std::exchange(process_, nullptr);
  process->disconnect(this);
  if (process->state() == QProcess::NotRunning) process->deleteLater();
  connect(process, &QProcess::finished, process, &QObject::deleteLater);
  process->kill();
  reader_ = {};
  unsent_.clear();
  sent_bytes_ = 0;
  last_errors_.clear();
  // A handler of `failed` may submit new jobs, which belong to the next engine.
  for (const int64_t last = last_id_; !jobs_.empty() && jobs_.begin()->first <= last;) {
    const auto [id, job] = *jobs_.begin();
    job->engine_was_lost = true;
    Q_EMIT job->failed(cause);
    end(id);
  }
  Q_EMIT lost(cause);
}

}  // namespace overpaint

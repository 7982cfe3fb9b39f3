#pragma once

#include <QPointer>
#include <QProcess>
#include <QTimer>
#include <deque>
#include <map>

#include "protocol/job_kinds.h"
#include "state/engine/job.h"

namespace overpaint {

enum class Previews : uint8_t { On, Off };

/// The studio's side of the protocol. The engine is started for the first job. If it dies or falls
/// silent, its jobs fail with the reason, and the next job starts another.
class EngineClient : public QObject {
  Q_OBJECT

 public:
  /// The engine sends a heartbeat each second, and is killed if it is silent for `timeout`.
  explicit EngineClient(QStringList command,
                        std::chrono::milliseconds timeout = std::chrono::seconds(60));
  ~EngineClient() override;

  /// Starts a job of one of the kinds in job_kinds.h. When it succeeds, `on_reply` is called unless
  /// `receiver` is gone, and then the job emits `done`. Nothing happens before the event loop runs.
  template <class Kind>
  Job* submit(Kind kind, const typename Kind::Body& body, QObject* receiver = nullptr,
              const std::function<void(const typename Kind::Reply&)>& on_reply = {},
              Previews previews = Previews::On) {
    Job* job = submit_message(kind.message(body), previews);
    job->handle_reply = [on_reply, guard = QPointer(receiver)](const Message& message) {
      const auto value = read_reply<typename Kind::Reply>(message);
      if (guard) on_reply(value);
    };
    return job;
  }

  /// Starts a job of any kind. The caller must set its `handle_reply`.
  Job* submit_message(Message message, Previews previews);

  /// Ends the engine. The next job starts one with this command.
  void restart(const QStringList& command);
  const QStringList& command() const { return command_; }
  /// Returns 0 while no engine runs.
  qint64 process_id() const { return process_ ? process_->processId() : 0; }

 Q_SIGNALS:
  /// Emitted twice a second while an engine runs, and after each job.
  void status(const overpaint::reply::Status& status);
  /// Emitted for the progress of any job, and for the end of one that has had any.
  void progressed(const overpaint::Progress& progress);
  void progress_ended();
  /// The engine has died or was killed, and all that it had loaded is gone.
  void lost(const QString& cause);

 private:
  void start();
  void send(const Message& message);
  void write_some();
  void cancel(int64_t id);
  void read_messages();
  void dispatch(const Message& message);
  void end(int64_t id);
  QString cause_of_exit(int code, QProcess::ExitStatus status) const;
  void shut_down(const QString& cause);

  QStringList command_;
  QProcess* process_ = nullptr;
  std::deque<Blob> unsent_;
  /// How many bytes of the first unsent blob have been written.
  size_t sent_bytes_ = 0;
  MessageReader reader_;
  QByteArray last_errors_;
  QTimer watchdog_;
  QTimer status_timer_;
  std::map<int64_t, Job*> jobs_;
  int64_t last_id_ = 0;
};

}  // namespace overpaint

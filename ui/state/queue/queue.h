#pragma once

#include <QAbstractTableModel>
#include <nlohmann/json.hpp>

#include "batch/summary.h"
#include "state/store/database.h"

namespace overpaint {

/// These numbers are stored in the queue's database.
enum class JobState : uint8_t { Waiting = 0, Paused = 1, Done = 2, Failed = 3, Cancelled = 4 };

struct QueuedJob {
  /// The kind of a job that a client of the HTTP API waits for. The queue only shows it, and can
  /// cancel it.
  static constexpr const char* kApiKind = "api";

  qint64 id = 0;
  /// The job's name in the protocol, such as "generate" or "embed".
  std::string kind;
  QString title;
  JobState state = JobState::Waiting;
  /// While a batch runs, its failed pictures count too. Once it has ended, they do not.
  int64_t done = 0;
  int64_t total = 0;
  /// How often the engine has died during the current picture or job.
  int engine_crashes = 0;
  QString message = {};
  /// The last two fields are not stored in the database.
  bool is_running = false;
  std::optional<double> seconds_left = {};

  QString state_text() const;
  /// Returns a text such as "Running: 3 of 9, 2 s left", followed by the message.
  QString summary() const;
  bool is_from_api() const { return kind == kApiKind; }
  bool is_open() const { return state == JobState::Waiting || state == JobState::Paused; }
};

/// The user's queued jobs in order, saved on each change. Jobs that were waiting when the studio
/// closed come back paused.
class Queue : public QAbstractTableModel {
  Q_OBJECT

 public:
  static constexpr int kVersion = 1;
  enum Column : uint8_t { Title, Kind, State, Done, Left, Message, ColumnCount };

  Queue();

  const QString& problem() const { return database_.problem(); }
  const QList<QueuedJob>& jobs() const { return jobs_; }
  /// Returns null if there is no such job.
  const QueuedJob* find(qint64 id) const;

  /// `spec` is a serialised batch, or the settings of another kind of job. Returns the id, or 0 on
  /// failure.
  qint64 add(const std::string& kind, const QString& title, const std::string& spec, int64_t total);
  std::string spec_of(qint64 id) const;
  /// Reads the request of a job other than a batch. Throws InputError.
  AnyRequest request_of(qint64 id) const;
  /// True if a job that can still run, or be retried, names a file of this name.
  bool needs_file(const fs::path& file) const;
  void update(qint64 id, const std::function<void(QueuedJob&)>& change);
  /// Each of these does nothing if the job's state does not allow it.
  void pause(qint64 id) { set_state_if_open(id, JobState::Paused); }
  void resume(qint64 id) { set_state_if_open(id, JobState::Waiting); }
  void toggle_pause(qint64 id);
  void cancel(qint64 id) { set_state_if_open(id, JobState::Cancelled); }
  void retry(qint64 id);
  void move(qint64 id, int row);
  void remove_ended();

  /// Returns false if the failure could not be stored.
  bool add_failure(qint64 id, int64_t item, const QString& cause);
  Failures failures_of(qint64 id) const;

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 Q_SIGNALS:
  void changed(qint64 id);
  void failed(const QString& cause) const;

 private:
  int row_of(qint64 id) const;
  void set_state_if_open(qint64 id, JobState state);
  void notify_changed(qint64 id);
  /// If the action throws, this emits `failed` and returns false.
  bool store(const std::function<void()>& action) const;
  bool store_in_transaction(const std::function<void()>& change) const {
    return store([&] { database_.transaction(change); });
  }

  Database database_;
  QList<QueuedJob> jobs_;
};

}  // namespace overpaint

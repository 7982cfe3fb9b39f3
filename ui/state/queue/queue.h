#pragma once

#include <QAbstractTableModel>
#include <nlohmann/json.hpp>

#include "batch/summary.h"
#include "state/store/database.h"

namespace overpaint {

/// The numbers are stored.
enum class JobState : uint8_t { Waiting = 0, Paused = 1, Done = 2, Failed = 3, Cancelled = 4 };

struct QueuedJob {
  qint64 id = 0;
  /// generate, or the engine's name for another kind.
  std::string kind;
  QString title;
  JobState state = JobState::Waiting;
  /// While a batch runs, its failed pictures count too. Once it has ended, they do not.
  int64_t done = 0;
  int64_t total = 0;
  /// How often the engine has died on what it is at.
  int deaths = 0;
  QString message = {};
  /// These two are not stored.
  bool is_running = false;
  std::optional<double> seconds_left = {};

  QString state_text() const;
  /// "Running: 3 of 9, 2 s left", with its message.
  QString summary() const;
  bool is_open() const { return state == JobState::Waiting || state == JobState::Paused; }
};

/// Every job that the user has queued, in order, and stored as it changes. What was waiting when
/// the last studio ended comes back paused.
class Queue : public QAbstractTableModel {
  Q_OBJECT

 public:
  static constexpr int kVersion = 1;
  enum Column : uint8_t { Title, Kind, State, Done, Left, Message, ColumnCount };

  Queue();

  const QString& problem() const { return database_.problem(); }
  const QList<QueuedJob>& jobs() const { return jobs_; }
  /// Null if there is none.
  const QueuedJob* find(qint64 id) const;

  /// `spec` is a frozen batch, or the settings of another kind of job. Gives the id, or 0.
  qint64 add(const std::string& kind, const QString& title, const std::string& spec, int64_t total);
  std::string spec_of(qint64 id) const;
  /// Of a job that is no batch. Throws InputError.
  AnyRequest request_of(qint64 id) const;
  /// Whether a job that can still run, or be retried, names a file of this name.
  bool needs_file(const fs::path& file) const;
  void update(qint64 id, const std::function<void(QueuedJob&)>& change);
  /// Each does nothing to a job for which it makes no sense.
  void pause(qint64 id);
  void resume(qint64 id);
  void toggle_pause(qint64 id);
  void cancel(qint64 id);
  void retry(qint64 id);
  void move(qint64 id, int row);
  void remove_ended();

  /// False if it could not be stored.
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
  void announce(qint64 id);
  /// If the action throws, this emits `failed` and returns false.
  bool store(const std::function<void()>& action) const;

  Database database_;
  QList<QueuedJob> jobs_;
};

}  // namespace overpaint

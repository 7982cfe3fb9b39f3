#include "state/queue/queue.h"

#include "base/errors.h"
#include "state/text.h"

namespace overpaint {
namespace {

const QStringList kQueueTables{
    "CREATE TABLE IF NOT EXISTS jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER, "
    "kind TEXT, title TEXT, state INTEGER, done INTEGER, total INTEGER, deaths INTEGER, "
    "message TEXT)",
    "CREATE TABLE IF NOT EXISTS specs (id INTEGER PRIMARY KEY, spec TEXT)",
    "CREATE TABLE IF NOT EXISTS failures (id INTEGER, item INTEGER, cause TEXT, "
    "PRIMARY KEY (id, item))"};

constexpr const char* kUpdateJob =
    "UPDATE jobs SET state = ?, done = ?, total = ?, deaths = ?, message = ? WHERE id = ?";

/// The values that `kUpdateJob` takes.
QVariantList stored_values(const QueuedJob& job) {
  return {static_cast<int>(job.state), qint64{job.done}, qint64{job.total},
          job.engine_crashes,          job.message,      job.id};
}

}  // namespace

QString QueuedJob::state_text() const {
  const QStringList states{is_running ? Queue::tr("Running") : Queue::tr("Waiting"),
                           Queue::tr("Paused"), Queue::tr("Done"), Queue::tr("Failed"),
                           Queue::tr("Cancelled")};
  return states.value(static_cast<int>(state));
}

QString QueuedJob::summary() const {
  QString text = state_text();
  if (total > 0) text += Queue::tr(": %L1 of %L2").arg(done).arg(total);
  if (state == JobState::Waiting && seconds_left)
    text += Queue::tr(", %1 left").arg(text_of(duration_text(*seconds_left)));
  return (text + ". " + message).trimmed();
}

Queue::Queue() : database_(data_folder() / "queue.sqlite", kVersion, kQueueTables) {
  store([this] {
    for (QSqlQuery row = database_.run("SELECT id, kind, title, state, done, total, deaths, "
                                       "message FROM jobs ORDER BY position, id");
         row.next();) {
      const auto number = [&](int column) { return row.value(column).toLongLong(); };
      jobs_.append({number(0), row.value(1).toString().toStdString(), row.value(2).toString(),
                    static_cast<JobState>(number(3)), number(4), number(5), row.value(6).toInt(),
                    row.value(7).toString()});
      // The job is paused only in memory, so that the queue can be read on a full disk.
      if (QueuedJob& job = jobs_.back(); job.is_open())
        job.state = job.is_from_api() ? JobState::Cancelled : JobState::Paused;
    }
  });
}

const QueuedJob* Queue::find(qint64 id) const {
  return row_of(id) < 0 ? nullptr : &jobs_[row_of(id)];
}

qint64 Queue::add(const std::string& kind, const QString& title, const std::string& spec,
                  int64_t total) {
  qint64 id = 0;
  const bool is_stored = store_in_transaction([&] {
    // All new jobs have the largest position, and are ordered among themselves by id.
    id = database_
             .run("INSERT INTO jobs VALUES (NULL, 1 << 60, ?, ?, 0, 0, ?, 0, '')",
                  {text_of(kind), title, qint64{total}})
             .lastInsertId()
             .toLongLong();
    database_.run("INSERT INTO specs VALUES (?, ?)", {id, text_of(spec)});
  });
  if (!is_stored) return 0;
  beginInsertRows({}, rowCount(), rowCount());
  jobs_.append({id, kind, title, JobState::Waiting, 0, total});
  endInsertRows();
  Q_EMIT changed(id);
  return id;
}

std::string Queue::spec_of(qint64 id) const {
  std::string spec;
  store([&] {
    QSqlQuery row = database_.run("SELECT spec FROM specs WHERE id = ?", {id});
    if (row.next()) spec = row.value(0).toString().toStdString();
  });
  return spec;
}

AnyRequest Queue::request_of(qint64 id) const {
  AnyRequest request = request_for_job(find(id)->kind);
  read_settings(Config::parse(spec_of(id), "the queue"), request);
  return request;
}

bool Queue::needs_file(const fs::path& file) const {
  return std::ranges::any_of(jobs_, [&](const QueuedJob& job) {
    return job.state != JobState::Done && contains(spec_of(job.id), file.filename().string());
  });
}

void Queue::update(qint64 id, const std::function<void(QueuedJob&)>& change) {
  const int row = row_of(id);
  if (row < 0) return;
  QueuedJob& job = jobs_[row];
  const QVariantList before = stored_values(job);
  change(job);
  if (stored_values(job) != before) store([&] { database_.run(kUpdateJob, stored_values(job)); });
  notify_changed(id);
}

void Queue::notify_changed(qint64 id) {
  Q_EMIT dataChanged(index(row_of(id), 0), index(row_of(id), ColumnCount - 1));
  Q_EMIT changed(id);
}

void Queue::set_state_if_open(qint64 id, JobState state) {
  update(id, [state](QueuedJob& job) {
    if (job.is_open() && (!job.is_from_api() || state == JobState::Cancelled)) job.state = state;
  });
}

void Queue::toggle_pause(qint64 id) {
  if (find(id) && find(id)->state == JobState::Paused) return resume(id);
  pause(id);
}

void Queue::retry(qint64 id) {
  const QueuedJob* job = find(id);
  if (!job || job->is_open() || job->is_running || job->is_from_api()) return;
  const QueuedJob fresh{id, job->kind, job->title, JobState::Waiting, 0, job->total};
  const bool is_stored = store_in_transaction([&] {
    database_.run("DELETE FROM failures WHERE id = ?", {id});
    database_.run(kUpdateJob, stored_values(fresh));
  });
  if (!is_stored) return;
  jobs_[row_of(id)] = fresh;
  notify_changed(id);
}

void Queue::move(qint64 id, int row) {
  const int from = row_of(id);
  if (from < 0 || row < 0 || row >= rowCount() || row == from) return;
  QList<QueuedJob> moved = jobs_;
  moved.move(from, row);
  const bool is_stored = store_in_transaction([&] {
    for (int at = 0; at < rowCount(); ++at)
      database_.run("UPDATE jobs SET position = ? WHERE id = ?", {at, moved[at].id});
  });
  if (!is_stored) return;
  beginMoveRows({}, from, from, {}, row > from ? row + 1 : row);
  jobs_.move(from, row);
  endMoveRows();
  Q_EMIT changed(id);
}

void Queue::remove_ended() {
  const auto has_ended = [](const QueuedJob& job) { return !job.is_open() && !job.is_running; };
  const bool is_stored = store_in_transaction([&] {
    for (const QueuedJob& job : std::as_const(jobs_)) {
      for (const QString table : {"jobs", "specs", "failures"}) {
        if (has_ended(job)) database_.run("DELETE FROM " + table + " WHERE id = ?", {job.id});
      }
    }
  });
  if (!is_stored) return;
  beginResetModel();
  jobs_.removeIf(has_ended);
  endResetModel();
  Q_EMIT changed(0);
}

bool Queue::add_failure(qint64 id, int64_t item, const QString& cause) {
  return store(
      [&] { database_.run("REPLACE INTO failures VALUES (?, ?, ?)", {id, qint64{item}, cause}); });
}

Failures Queue::failures_of(qint64 id) const {
  Failures failures;
  store([&] {
    for (QSqlQuery row = database_.run("SELECT item, cause FROM failures WHERE id = ?", {id});
         row.next();) {
      failures[row.value(0).toLongLong()] = row.value(1).toString().toStdString();
    }
  });
  return failures;
}

int Queue::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(jobs_.size());
}

int Queue::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : ColumnCount;
}

QVariant Queue::data(const QModelIndex& index, int role) const {
  if (!index.isValid() || role != Qt::DisplayRole) return {};
  const QueuedJob& job = jobs_.at(index.row());
  static const QHash<QString, QString> kinds{
      {"generate", tr("Pictures")},   {QueuedJob::kApiKind, tr("From a plug-in")},
      {"embed", tr("Caption cache")}, {"tune", tr("Tuning")},
      {"quantize", tr("Quantising")}, {"train", tr("Latent adapter")}};
  const std::array<QString, ColumnCount> cells{
      job.title,
      kinds.value(text_of(job.kind), tr("Graphs")),
      job.state_text(),
      job.total > 0 ? tr("%L1 of %L2").arg(job.done).arg(job.total) : "",
      job.is_open() && job.seconds_left ? text_of(duration_text(*job.seconds_left)) : "",
      job.message};
  return cells.at(index.column());
}

QVariant Queue::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || role != Qt::DisplayRole) return {};
  return QStringList{tr("Job"), tr("Kind"), tr("State"), tr("Done"), tr("Time left"), tr("Remarks")}
      .value(section);
}

int Queue::row_of(qint64 id) const {
  const auto found = std::ranges::find(jobs_, id, &QueuedJob::id);
  return found == jobs_.end() ? -1 : static_cast<int>(found - jobs_.begin());
}

bool Queue::store(const std::function<void()>& action) const try {
  action();
  return true;
} catch (const Error& error) {
  Q_EMIT failed(error.what());
  return false;
}

}  // namespace overpaint

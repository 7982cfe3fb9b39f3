#include "state/store/database.h"

#include <QSqlError>
#include <QUuid>
#include <cerrno>

#include "base/errors.h"
#include "state/text.h"

namespace overpaint {
namespace {

/// SQLite calls a quota, a limit on file size and a broken disk alike a "disk I/O error". Like
/// sqlite3_system_errno, this takes the system's reason from errno.
std::string database_failure(const QSqlError& error, int system_error) {
  std::string text = error.databaseText().toStdString();
  for (const int reason : {ENOSPC, EDQUOT, EFBIG, EROFS, EIO}) {
    if (reason == system_error)
      return str(text, " (", std::generic_category().message(reason), ")");
  }
  return text;
}

}  // namespace

Database::Database(const fs::path& file, int version, const QStringList& tables)
    : connection_(QSqlDatabase::addDatabase("QSQLITE", QUuid::createUuid().toString())) {
  try {
    make_folder(file.parent_path());
    open(text_of(file.string()), version, tables);
  } catch (const Error& error) {
    problem_ = error.what();
    open(":memory:", version, tables);
  }
}

Database::~Database() {
  const QString name = std::exchange(connection_, {}).connectionName();
  QSqlDatabase::removeDatabase(name);
}

void Database::open(const QString& name, int version, const QStringList& tables) {
  connection_.close();
  connection_.setDatabaseName(name);
  if (!connection_.open()) throw Error("Cannot open ", fs::path(name.toStdString()), ".");
  const qint64 found = numbers("PRAGMA user_version").value(0);
  if (found > version) {
    throw Error("The file ", fs::path(name.toStdString()), " is of version ", found,
                ", but this Overpaint reads only up to version ", version, ".");
  }
  // With these, a commit does not wait for the disk. It survives a crash, and a power cut loses
  // only the latest commits.
  run("PRAGMA journal_mode = WAL");
  run("PRAGMA synchronous = NORMAL");
  transaction([&] {
    for (const QString& statement : tables) run(statement);
    if (found < version) run(QString("PRAGMA user_version = %1").arg(version));
  });
}

QSqlQuery Database::run(const QString& statement, const QVariantList& values) const {
  QSqlQuery query(connection_);
  query.setForwardOnly(true);
  errno = 0;
  const bool prepared = query.prepare(statement);
  for (const QVariant& value : values) query.addBindValue(value);
  if (!prepared || !query.exec()) {
    const int system_error = errno;
    throw Error("Cannot use ", fs::path(connection_.databaseName().toStdString()), ": ",
                database_failure(query.lastError(), system_error), ".");
  }
  return query;
}

QList<qint64> Database::numbers(const QString& statement, const QVariantList& values) const {
  QList<qint64> column;
  for (QSqlQuery query = run(statement, values); query.next();)
    column.append(query.value(0).toLongLong());
  return column;
}

void Database::transaction(const std::function<void()>& change) const {
  run("SAVEPOINT whole");
  try {
    change();
    run("RELEASE whole");
  } catch (...) {
    // On a full disk SQLite has already rolled back, so errors are ignored here.
    for (const char* statement : {"ROLLBACK TO whole", "RELEASE whole"})
      QSqlQuery(connection_).exec(statement);
    throw;
  }
}

}  // namespace overpaint

#pragma once

#include <QSqlDatabase>
#include <QSqlQuery>

#include "base/files.h"

namespace overpaint {

/// A SQLite file. Only the thread that opened it may use it.
class Database {
 public:
  /// `tables` are the statements that create any missing tables. If the file cannot be used, or its
  /// version is above `version`, it is left alone: the data lives in memory, and `problem` says
  /// why.
  Database(const fs::path& file, int version, const QStringList& tables);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  const QString& problem() const { return problem_; }
  /// Each ? stands for one of the values. Throws Error.
  QSqlQuery run(const QString& statement, const QVariantList& values = {}) const;
  /// Runs the statement, and returns the first column of each row.
  QList<qint64> numbers(const QString& statement, const QVariantList& values = {}) const;
  /// Commits everything that `change` does, or nothing if it throws.
  void transaction(const std::function<void()>& change) const;

 private:
  void open(const QString& name, int version, const QStringList& tables);

  QSqlDatabase connection_;
  QString problem_;
};

}  // namespace overpaint

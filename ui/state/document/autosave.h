#pragma once

#include <QFuture>
#include <QTimer>

#include "state/document/project_file.h"

namespace overpaint {

/// Saves the document a second after it changes. After a normal close, the next start opens that
/// file. After a crash, the file is renamed and offered for recovery.
class Autosave : public QObject {
  Q_OBJECT

 public:
  explicit Autosave(std::function<Project()> snapshot);

  /// The file that the last normal close left; empty if there is none.
  static fs::path last_work();
  /// The files that crashes left, newest first.
  static std::vector<fs::path> recovered();

  /// Renames the file so that `recovered` lists it.
  void keep_for_recovery(const fs::path& file);
  void schedule();
  /// Saves any pending change, and makes the file the one that `last_work` returns. Throws on
  /// failure.
  void close();

 Q_SIGNALS:
  void saved();
  void failed(const QString& cause);

 private:
  void save();
  void rename_leftovers();
  void retry_later(const QString& cause);

  std::function<Project()> snapshot_;
  QTimer timer_;
  QFuture<QString> saving_;
  /// Earlier files that could not be renamed for recovery. Nothing is saved until they have been.
  std::vector<fs::path> leftovers_;
  bool is_stale_ = false;
};

}  // namespace overpaint

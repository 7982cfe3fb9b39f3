#pragma once

#include <QFuture>
#include <QTimer>

#include "state/document/project_file.h"

namespace overpaint {

/// Saves the work in hand a second after it changes. A studio that closes leaves it for the next
/// one to open; what a killed one left is set aside, to be offered back.
class Autosave : public QObject {
  Q_OBJECT

 public:
  explicit Autosave(std::function<Project()> snapshot);

  /// Empty if the last studio left none.
  static fs::path last_work();
  /// Newest first.
  static std::vector<fs::path> recovered();

  /// Keeps the file among the recovered ones.
  void set_aside(const fs::path& file);
  void schedule();
  /// Saves what is left to save, and makes it the last work. Throws if that fails.
  void close();

 Q_SIGNALS:
  void saved();
  void failed(const QString& cause);

 private:
  void save();
  void set_leftovers_aside();
  void retry_later(const QString& cause);

  std::function<Project()> snapshot_;
  QTimer timer_;
  QFuture<QString> saving_;
  /// Earlier work that could not be set aside yet. Nothing is saved until it has been.
  std::vector<fs::path> leftovers_;
  bool is_stale_ = false;
};

}  // namespace overpaint

#pragma once

#include <QLocalServer>
#include <QLockFile>

namespace overpaint {

/// Makes sure that one studio at a time has the user's gallery and unsaved work.
class SingleStudio : public QObject {
  Q_OBJECT

 public:
  SingleStudio();

  bool is_first() const { return is_first_; }
  /// Asks the first studio to raise its window and open the file, if any. Returns false if it
  /// cannot be reached.
  static bool hand_over(const QString& path);

 Q_SIGNALS:
  /// The path is empty if the other studio was given none.
  void summoned(const QString& path);

 private:
  QLockFile lock_;
  QLocalServer server_;
  bool is_first_ = false;
};

}  // namespace overpaint

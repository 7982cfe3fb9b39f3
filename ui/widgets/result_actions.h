#pragma once

#include <QAction>
#include <QWidget>

#include "state/gallery/gallery_entry.h"

namespace overpaint {

class Session;

/// What can be done with the result that a page shows. The pages share them, and the one that is
/// visible says which result is meant.
class ResultActions : public QObject {
  Q_OBJECT

 public:
  ResultActions(Session& session, QWidget* window);

  /// `result` is none until it has been read. `ids` are all that are selected, if they are kept.
  void set_subject(const std::optional<Rendering>& result, const QList<qint64>& ids);

  QAction* const reuse;
  QAction* const recipe;
  QAction* const export_whole;
  QAction* const export_bare;
  QAction* const star;
  QAction* const trash;

 Q_SIGNALS:
  void trash_wanted(const QList<qint64>& ids);
  void exported(const QString& path);
  void failed(const QString& cause);

 private:
  void choose_destination(bool with_settings);

  Session& session_;
  QWidget* window_;
  std::optional<Rendering> result_;
  QList<qint64> ids_;
};

}  // namespace overpaint

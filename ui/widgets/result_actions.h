#pragma once

#include <QAction>
#include <QWidget>

#include "state/gallery/gallery_entry.h"

namespace overpaint {

class Session;

/// The actions on a result. The pages share them, and the visible page says which result they apply
/// to.
class ResultActions : public QObject {
  Q_OBJECT

 public:
  ResultActions(Session& session, QWidget* window);

  /// `result` is unset until it has been read. `ids` are the selected results that the gallery
  /// lists.
  void set_result(const std::optional<GeneratedPicture>& result, const QList<qint64>& ids);
  bool is_for(const std::optional<GeneratedPicture>& result) const {
    return result && result_ && result->png == result_->png;
  }
  /// The entries of a result's context menu.
  QList<QAction*> menu() const { return {reuse, edit, restore, export_with_settings, star, trash}; }

  QAction* const reuse;
  QAction* const edit;
  QAction* const restore;
  QAction* const export_with_settings;
  QAction* const export_pixels;
  QAction* const star;
  QAction* const trash;

 Q_SIGNALS:
  void trash_requested(const QList<qint64>& ids);
  void exported(const QString& path);
  void failed(const QString& cause);

 private:
  void choose_destination(bool with_settings);

  Session& session_;
  QWidget* window_;
  std::optional<GeneratedPicture> result_;
  QList<qint64> ids_;
};

}  // namespace overpaint

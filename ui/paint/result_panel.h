#pragma once

#include <QImage>
#include <QWidget>
#include <optional>

#include "settings/request.h"

class QLabel;

namespace overpaint {

class PictureView;

/// The latest result and, over it while a job runs, that job's preview.
class ResultPanel : public QWidget {
  Q_OBJECT

 public:
  ResultPanel();

  /// `request` is the resolved one that made `png`.
  void set_result(std::string png, const Request& request, double seconds);
  void set_preview(const QImage& preview);
  /// Shows the last result again.
  void drop_preview();

  QAction* const reuse_action;
  QAction* const save_action;

 Q_SIGNALS:
  void reuse_requested(const overpaint::PictureFile& file);
  void saved(const QString& path);
  void failed(const QString& cause);

 private:
  void choose_destination();
  void save(const PictureFile& file, const QString& path);

  PictureView* view_;
  QLabel* caption_;
  PictureFile file_;
  QImage picture_;
  QString folder_;
};

}  // namespace overpaint

#pragma once

#include <QTableView>

#include "pages/batch/grid_model.h"

namespace overpaint {

class Session;

/// Shows a batch as a grid that fills the view, and opens a cell large.
class GridView : public QTableView {
  Q_OBJECT

 public:
  explicit GridView(Session& session);

  /// At 1 the whole grid is in view, unless its cells would be too small to judge.
  void set_zoom(double zoom);
  void open_current();
  void send_current_to_paint();

  GridModel* const pictures;

 Q_SIGNALS:
  void zoom_requested(int wheel_steps);
  void failed(const QString& cause);

 protected:
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;

 private:
  std::optional<GalleryEntry> current_entry() const;
  void fit_cells();

  Session& session_;
  double zoom_ = 1;
};

}  // namespace overpaint

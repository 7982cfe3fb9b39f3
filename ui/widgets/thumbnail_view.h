#pragma once

#include <QAbstractItemView>

#include "state/gallery/gallery_model.h"
#include "widgets/picture_sharing.h"

namespace overpaint {

/// Thumbnails in one row, or in a grid under a heading for each day. Their places are computed
/// and not stored, so a gallery of any size scrolls at once.
class ThumbnailView : public QAbstractItemView {
  Q_OBJECT

 public:
  enum class Shape : uint8_t { Row, Grid };

  ThumbnailView(const QString& name, Gallery& gallery, Shape shape, int side);

  void set_side(int side);
  /// Returns 0 if no result is current.
  qint64 current_id() const;
  QList<qint64> selected_ids() const;
  void select(qint64 id);
  QStringList headings() const;

  QRect visualRect(const QModelIndex& index) const override;
  QModelIndex indexAt(const QPoint& point) const override;
  void scrollTo(const QModelIndex& index, ScrollHint hint = EnsureVisible) override;

  GalleryModel* const results;
  PictureSharing* const sharing;

 Q_SIGNALS:
  void chosen();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void updateGeometries() override;
  QModelIndex moveCursor(CursorAction action, Qt::KeyboardModifiers keys) override;
  int horizontalOffset() const override;
  int verticalOffset() const override;
  bool isIndexHidden(const QModelIndex&) const override { return false; }
  /// Selects the results from the rectangle's first corner to its second, in reading order.
  void setSelection(const QRect& corners, QItemSelectionModel::SelectionFlags command) override;
  QRegion visualRegionForSelection(const QItemSelection&) const override {
    return viewport()->rect();
  }

 private:
  /// The results of one day.
  struct Section {
    int first = 0;
    int count = 0;
    /// The top of its first thumbnails.
    int top = 0;
    QDate day = {};
  };

  /// The section at that height of the contents. There must be one.
  std::vector<Section>::const_iterator section_at(int y) const;
  /// The result that is nearest to a point of the viewport; -1 if there is none.
  int nearest_row(QPoint point) const;
  void draw_thumbnail(QPainter& painter, const QModelIndex& index) const;

  Shape shape_;
  int side_;
  int columns_ = 1;
  int cell_width_ = 1;
  int heading_height_ = 0;
  std::vector<Section> sections_;
};

}  // namespace overpaint

#pragma once

#include <QListView>

#include "state/gallery/gallery_model.h"

namespace overpaint {

/// Thumbnails in a row, or in as many rows as they need.
class ThumbnailView : public QListView {
  Q_OBJECT

 public:
  ThumbnailView(const QString& name, Gallery& gallery, int side);

  /// What is said while there are none.
  void set_hint(const QString& hint);
  /// 0 if there is none.
  qint64 current_id() const;
  QList<qint64> selected_ids() const;
  void select(qint64 id);

  GalleryModel* const results;

 Q_SIGNALS:
  void chosen();

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QString hint_;
};

}  // namespace overpaint

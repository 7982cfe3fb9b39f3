#pragma once

#include <QListView>

#include "state/gallery/gallery_model.h"

namespace overpaint {

/// Thumbnails in a row, or in as many rows as they need.
class ThumbnailView : public QListView {
  Q_OBJECT

 public:
  ThumbnailView(const QString& name, Gallery& gallery, int side);

  /// Sets the text that is shown while the list is empty.
  void set_hint(const QString& hint);
  /// Returns 0 if no result is current.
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

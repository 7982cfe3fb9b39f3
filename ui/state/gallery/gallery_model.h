#pragma once

#include <QAbstractListModel>
#include <QCache>
#include <QPixmap>

#include "state/gallery/gallery.h"

namespace overpaint {

/// A list of gallery results. It holds their ids, and reads the rest when a view asks.
class GalleryModel : public QAbstractListModel {
  Q_OBJECT

 public:
  static constexpr int kStarredRole = Qt::UserRole;

  GalleryModel(Gallery& gallery, QObject* parent);

  const QList<qint64>& ids() const { return ids_; }
  /// The days may be left out.
  void set_results(const FoundResults& found);
  QDate day_of(int row) const { return days_.value(row); }
  void insert(int row, qint64 id);

  int rowCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;

 private:
  struct Cell {
    QPixmap thumbnail;
    QString prompt;
    bool starred = false;
  };

  Gallery& gallery_;
  QList<qint64> ids_;
  QList<QDate> days_;
  mutable QCache<qint64, Cell> cells_{600};
};

}  // namespace overpaint

#pragma once

#include <QAbstractTableModel>
#include <QCache>
#include <QPixmap>

#include "batch/batch.h"

namespace overpaint {

/// A batch's pictures as a table. Those that a view asks for are read on another thread.
class GridModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  static constexpr int kSide = 176;

  using QAbstractTableModel::QAbstractTableModel;

  /// A null batch empties the table.
  void set_batch(std::shared_ptr<const Batch> batch);
  void refresh(int64_t item);

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  int64_t across() const;
  void read(int64_t item);

  std::shared_ptr<const Batch> batch_;
  /// A null pixmap stands for a picture that has not been made or read.
  mutable QCache<int64_t, QPixmap> thumbnails_{400};
};

}  // namespace overpaint

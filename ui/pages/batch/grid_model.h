#pragma once

#include <QAbstractTableModel>
#include <QCache>
#include <QPixmap>

#include "batch/batch.h"
#include "state/gallery/gallery.h"

namespace overpaint {

/// A batch's pictures as a table. Those that a view asks for are read on another thread.
class GridModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  using QAbstractTableModel::QAbstractTableModel;

  /// A null batch empties the table.
  void set_batch(std::shared_ptr<const Batch> batch);
  void refresh(int64_t item);
  /// Reads the pictures again if they were read for a smaller side than this.
  void require_side(int pixels);
  bool has_labels() const { return batch_ && batch_->preset().axes.size() > 1; }
  /// The number of a cell's picture in the batch.
  int64_t item_at(const QModelIndex& cell) const { return cell.row() * across() + cell.column(); }
  QModelIndex cell_of(int64_t item) const;
  /// Returns nothing unless the cell's picture has been made.
  std::optional<GalleryEntry> entry_at(const QModelIndex& cell, const Gallery& gallery) const;

  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  int64_t across() const;
  void read(int64_t item);

  std::shared_ptr<const Batch> batch_;
  /// A null pixmap stands for a picture that has not been made or read.
  /// An entry costs its kilobytes.
  mutable QCache<int64_t, QPixmap> thumbnails_{qsizetype{300} * 1024};
  int side_ = 128;
};

}  // namespace overpaint

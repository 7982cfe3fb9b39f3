#include "pages/batch/grid_model.h"

#include "base/numbers.h"
#include "batch/outputs.h"
#include "state/background.h"

namespace overpaint {

void GridModel::set_batch(std::shared_ptr<const Batch> batch) {
  beginResetModel();
  batch_ = std::move(batch);
  thumbnails_.clear();
  endResetModel();
}

void GridModel::refresh(int64_t item) {
  if (thumbnails_.contains(item)) read(item);
}

/// A batch of one axis is wrapped into rows.
int64_t GridModel::across() const {
  return batch_->preset().axes.size() > 1 ? batch_->columns()
                                          : std::min<int64_t>(batch_->size(), 4);
}

int GridModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() || !batch_ ? 0 : static_cast<int>(divide_up(batch_->size(), across()));
}

int GridModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() || !batch_ ? 0 : static_cast<int>(across());
}

QVariant GridModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const int64_t item = index.row() * across() + index.column();
  if (item >= batch_->size()) return {};
  if (role == Qt::DisplayRole && batch_->preset().axes.size() == 1)
    return text_of(batch_->column_label(item));
  if (role != Qt::DecorationRole) return {};
  if (!thumbnails_.contains(item)) {
    thumbnails_.insert(item, new QPixmap);
    const_cast<GridModel*>(this)->read(item);
  }
  return thumbnails_[item]->isNull() ? QVariant() : *thumbnails_[item];
}

QVariant GridModel::headerData(int section, Qt::Orientation orientation, int role) const {
  const bool is_column = orientation == Qt::Horizontal;
  if (role != Qt::DisplayRole || section < 0 || section >= (is_column ? columnCount() : rowCount()))
    return {};
  if (batch_->preset().axes.size() < 2) return "";
  QStringList lines =
      text_of(is_column ? batch_->column_label(section) : batch_->row_label(section)).split('\n');
  for (QString& line : lines) line = line.size() > 28 ? line.left(27) + "…" : line;
  return lines.join('\n');
}

void GridModel::read(int64_t item) {
  const auto load = [item, batch = batch_] {
    const BatchItem own = batch->item(item);
    const QImage picture = finished_record(own) ? QImage(text_of(own.output.string())) : QImage();
    return picture.isNull()
               ? picture
               : picture.scaled(kSide, kSide, Qt::KeepAspectRatio, Qt::SmoothTransformation);
  };
  const auto show = [this, item, batch = batch_](const QImage& picture) {
    if (batch != batch_ || picture.isNull()) return;
    thumbnails_.insert(item, new QPixmap(QPixmap::fromImage(picture)));
    const QModelIndex cell =
        index(static_cast<int>(item / across()), static_cast<int>(item % across()));
    Q_EMIT dataChanged(cell, cell);
  };
  in_background(this, load, show, [](const QString&) {});
}

}  // namespace overpaint

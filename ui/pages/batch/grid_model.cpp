#include "pages/batch/grid_model.h"

#include <bit>
#include <cmath>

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

void GridModel::require_side(int pixels) {
  // Sides are powers of two, so that zooming reads the pictures only now and then.
  const auto side = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(pixels, 128))));
  if (std::exchange(side_, side) < side) thumbnails_.clear();
}

QModelIndex GridModel::cell_of(int64_t item) const {
  if (!batch_ || item < 0 || item >= batch_->size()) return {};
  return index(static_cast<int>(item / across()), static_cast<int>(item % across()));
}

std::optional<GalleryEntry> GridModel::entry_at(const QModelIndex& cell,
                                                const Gallery& gallery) const try {
  if (!cell.isValid() || item_at(cell) >= batch_->size()) return std::nullopt;
  const BatchItem item = batch_->item(item_at(cell));
  const std::optional<OutputRecord> record = finished_record(item);
  if (!record) return std::nullopt;
  return gallery.find_file(item.output)
      .value_or(GalleryEntry{"", item.output, item.image, item.mask, record->settings});
} catch (const InputError&) {
  return std::nullopt;
}

/// A batch of one axis is wrapped into rows.
int64_t GridModel::across() const {
  return batch_->preset().axes.size() > 1
             ? batch_->columns()
             : static_cast<int64_t>(std::min(std::ceil(std::sqrt(batch_->size())), 6.0));
}

int GridModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() || !batch_ ? 0 : static_cast<int>(divide_up(batch_->size(), across()));
}

int GridModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() || !batch_ ? 0 : static_cast<int>(across());
}

QVariant GridModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const int64_t item = item_at(index);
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
  const auto load = [item, batch = batch_, side = side_] {
    const BatchItem own = batch->item(item);
    const QImage picture = finished_record(own) ? QImage(text_of(own.output.string())) : QImage();
    return std::max(picture.width(), picture.height()) <= side
               ? picture
               : picture.scaled(side, side, Qt::KeepAspectRatio, Qt::SmoothTransformation);
  };
  const auto show = [this, item, batch = batch_](const QImage& picture) {
    if (batch != batch_ || picture.isNull()) return;
    thumbnails_.insert(item, new QPixmap(QPixmap::fromImage(picture)),
                       picture.sizeInBytes() / 1024);
    Q_EMIT dataChanged(cell_of(item), cell_of(item));
  };
  in_background(this, load, show, [](const QString&) {});
}

}  // namespace overpaint

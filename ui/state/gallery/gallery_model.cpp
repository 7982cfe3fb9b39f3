#include "state/gallery/gallery_model.h"

#include "state/text.h"

namespace overpaint {

GalleryModel::GalleryModel(Gallery& gallery, QObject* parent)
    : QAbstractListModel(parent), gallery_(gallery) {
  connect(&gallery, &Gallery::changed, this, [this](qint64 id) {
    cells_.remove(id);
    const QModelIndex changed = index(static_cast<int>(ids_.indexOf(id)));
    if (changed.isValid()) Q_EMIT dataChanged(changed, changed);
  });
  connect(&gallery, &Gallery::removed, this, [this](qint64 id) {
    const auto row = static_cast<int>(ids_.indexOf(id));
    if (row < 0) return;
    beginRemoveRows({}, row, row);
    ids_.remove(row);
    days_.remove(row);
    endRemoveRows();
  });
}

void GalleryModel::set_results(const FoundResults& found) {
  if (found.ids == ids_) return;
  beginResetModel();
  ids_ = found.ids;
  days_ = found.days;
  days_.resize(ids_.size());
  endResetModel();
}

void GalleryModel::insert(int row, qint64 id) {
  beginInsertRows({}, row, row);
  ids_.insert(row, id);
  days_.insert(row, QDate());
  endInsertRows();
}

int GalleryModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(ids_.size());
}

QVariant GalleryModel::data(const QModelIndex& index, int role) const {
  const bool is_text = role == Qt::ToolTipRole || role == Qt::AccessibleTextRole;
  if (!index.isValid() || (!is_text && role != Qt::DecorationRole && role != kStarredRole))
    return {};
  const qint64 id = ids_.at(index.row());
  if (!cells_.contains(id)) {
    const GalleryEntry entry = gallery_.find(id).value_or(GalleryEntry());
    cells_.insert(id, new Cell{QPixmap::fromImage(gallery_.thumbnail(id)),
                               text_of(entry.settings.value("prompt", "")), entry.starred});
  }
  const Cell& cell = *cells_[id];
  if (role == Qt::ToolTipRole)
    return QString("<p>" + cell.prompt.left(400).toHtmlEscaped() + "</p>");
  if (is_text) return cell.prompt;
  return role == kStarredRole ? QVariant(cell.starred) : cell.thumbnail;
}

}  // namespace overpaint

#include "widgets/thumbnail_view.h"

#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace overpaint {
namespace {

class ThumbnailDelegate : public QStyledItemDelegate {
 public:
  ThumbnailDelegate(int side, QObject* parent) : QStyledItemDelegate(parent), side_(side) {}

  QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex&) const override {
    return {side_, side_};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    const auto thumbnail = index.data(Qt::DecorationRole).value<QPixmap>();
    const QSize room = option.rect.size() - QSize(10, 10);
    const QRect place =
        QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter,
                            thumbnail.size().scaled(room, Qt::KeepAspectRatio), option.rect);
    painter->save();
    painter->setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    painter->drawPixmap(place, thumbnail);
    if (option.state.testFlag(QStyle::State_Selected)) {
      painter->setPen({option.palette.brush(QPalette::Active, QPalette::Highlight), 3});
      painter->drawRoundedRect(QRectF(place).adjusted(-2.5, -2.5, 2.5, 2.5), 3, 3);
    }
    if (index.data(GalleryModel::kStarredRole).toBool()) {
      const QRect badge(place.right() - 22, place.top() + 4, 19, 19);
      painter->setPen(Qt::NoPen);
      painter->setBrush(QColor(0, 0, 0, 170));
      painter->drawEllipse(badge);
      painter->setPen(QColor(0xffd34d));
      painter->drawText(badge, Qt::AlignCenter, "★");
    }
    painter->restore();
  }

 private:
  int side_;
};

}  // namespace

ThumbnailView::ThumbnailView(const QString& name, Gallery& gallery, int side)
    : results(new GalleryModel(gallery, this)) {
  setObjectName(name);
  setAccessibleName(name);
  setModel(results);
  setItemDelegate(new ThumbnailDelegate(side, this));
  setFlow(LeftToRight);
  setUniformItemSizes(true);
  setResizeMode(Adjust);
  setFrameShape(NoFrame);
  setHorizontalScrollMode(ScrollPerPixel);
  setVerticalScrollMode(ScrollPerPixel);
  verticalScrollBar()->setSingleStep(side / 4);
  connect(selectionModel(), &QItemSelectionModel::currentChanged, this, &ThumbnailView::chosen,
          Qt::QueuedConnection);
  connect(results, &GalleryModel::modelReset, this, &ThumbnailView::chosen, Qt::QueuedConnection);
}

void ThumbnailView::set_hint(const QString& hint) {
  hint_ = hint;
  viewport()->update();
}

qint64 ThumbnailView::current_id() const { return results->ids().value(currentIndex().row()); }

QList<qint64> ThumbnailView::selected_ids() const {
  QList<qint64> ids;
  for (const QModelIndex& index : selectedIndexes()) ids.append(results->ids().at(index.row()));
  return ids;
}

void ThumbnailView::select(qint64 id) {
  selectionModel()->setCurrentIndex(results->index(static_cast<int>(results->ids().indexOf(id))),
                                    QItemSelectionModel::ClearAndSelect);
}

void ThumbnailView::paintEvent(QPaintEvent* event) {
  QListView::paintEvent(event);
  if (results->rowCount() > 0) return;
  QPainter painter(viewport());
  painter.setPen(palette().placeholderText().color());
  painter.drawText(viewport()->rect(), Qt::AlignCenter | Qt::TextWordWrap, hint_);
}

}  // namespace overpaint

#include "pages/batch/grid_view.h"

#include <QPainter>
#include <QStyledItemDelegate>
#include <QWheelEvent>

#include "state/background.h"
#include "state/session.h"
#include "widgets/parts.h"
#include "widgets/picture_sharing.h"
#include "widgets/picture_viewer.h"
#include "widgets/theme.h"

namespace overpaint {
namespace {

/// Draws a picture as large as its cell allows, over any caption.
class GridCellDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    const QString text = index.data().toString();
    const auto picture = index.data(Qt::DecorationRole).value<QPixmap>();
    const QRect room = option.rect.marginsRemoved(
        {4, 4, 4, 4 + (text.isEmpty() ? 0 : option.fontMetrics.height())});
    const QSize shape = picture.isNull() ? QSize(1, 1) : picture.size();
    const QRect place = QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter,
                                            shape.scaled(room.size(), Qt::KeepAspectRatio), room);
    painter->save();
    painter->setRenderHint(QPainter::SmoothPixmapTransform);
    painter->fillRect(place, option.palette.alternateBase());
    painter->drawPixmap(place, picture);
    painter->setPen(option.palette.text().color());
    painter->drawText(
        QRect(room.left(), place.bottom() + 3, room.width(), option.fontMetrics.height()),
        Qt::AlignCenter, option.fontMetrics.elidedText(text, Qt::ElideRight, room.width()));
    painter->setPen({QColor(kAccent), 3});
    if (option.state.testFlag(QStyle::State_Selected))
      painter->drawRect(place.adjusted(-2, -2, 1, 1));
    painter->restore();
  }
};

}  // namespace

GridView::GridView(Session& session) : pictures(new GridModel(this)), session_(session) {
  setObjectName("batch_grid");
  setAccessibleName(tr("The batch's pictures"));
  setModel(pictures);
  setItemDelegate(new GridCellDelegate(this));
  setSelectionMode(SingleSelection);
  setShowGrid(false);
  setStyleSheet("QTableView { selection-background-color: transparent; }");
  setTabKeyNavigation(false);
  setCornerButtonEnabled(false);
  setFrameShape(NoFrame);
  setHorizontalScrollMode(ScrollPerPixel);
  setVerticalScrollMode(ScrollPerPixel);
  for (QHeaderView* header : {horizontalHeader(), verticalHeader()}) {
    header->setSectionResizeMode(QHeaderView::Fixed);
    header->setSectionsClickable(false);
    header->hide();
  }
  connect(pictures, &GridModel::modelReset, this, [this] {
    for (QHeaderView* header : {horizontalHeader(), verticalHeader()})
      header->setVisible(pictures->has_labels());
    fit_cells();
    setCurrentIndex(pictures->cell_of(0));
  });
  connect(this, &GridView::activated, this, &GridView::open_current);

  auto* sharing = new PictureSharing(this, [this] {
    const std::optional<GalleryEntry> entry = current_entry();
    return entry ? mime_of(read_picture_file(entry->file).bytes,
                           text_of(entry->file.filename().string()))
                 : nullptr;
  });
  sharing->actions = {new QAction(tr("View &large"), this),
                      new QAction(tr("&Send to Paint"), this)};
  connect(sharing->actions[0], &QAction::triggered, this, &GridView::open_current);
  connect(sharing->actions[1], &QAction::triggered, this, &GridView::send_current_to_paint);
}

void GridView::set_zoom(double zoom) {
  zoom_ = zoom;
  fit_cells();
  scrollTo(currentIndex());
}

void GridView::resizeEvent(QResizeEvent* event) {
  QTableView::resizeEvent(event);
  fit_cells();
}

void GridView::wheelEvent(QWheelEvent* event) {
  if (!event->modifiers().testFlag(Qt::ControlModifier)) return QTableView::wheelEvent(event);
  Q_EMIT zoom_requested(event->angleDelta().y() / QWheelEvent::DefaultDeltasPerStep);
}

void GridView::fit_cells() {
  if (pictures->rowCount() == 0) return;
  constexpr int kLeastSide = 120;
  const QSize room = maximumViewportSize();
  const int width = qRound(zoom_ * std::max(room.width() / pictures->columnCount(), kLeastSide));
  const int height = qRound(zoom_ * std::max(room.height() / pictures->rowCount(), kLeastSide));
  pictures->require_side(qRound(std::min(width, height) * devicePixelRatioF()));
  horizontalHeader()->setDefaultSectionSize(width);
  verticalHeader()->setDefaultSectionSize(height);
}

std::optional<GalleryEntry> GridView::current_entry() const {
  return pictures->entry_at(currentIndex(), session_.gallery);
}

void GridView::open_current() {
  const auto step = [this](int places) {
    const QModelIndex cell = pictures->cell_of(pictures->item_at(currentIndex()) + places);
    if (cell.isValid()) setCurrentIndex(cell);
    return current_entry();
  };
  if (const std::optional<GalleryEntry> entry = current_entry())
    (new PictureViewer(session_, {*entry}, step, this))->open();
}

void GridView::send_current_to_paint() {
  const std::optional<GalleryEntry> entry = current_entry();
  if (!entry) return;
  in_background(
      this, [entry] { return read_gallery_entry(*entry); },
      [this](const GeneratedPicture& result) { Q_EMIT session_.reuse_requested(result); },
      [this](const QString& cause) { Q_EMIT failed(cause); });
}

}  // namespace overpaint

#include "pages/paint/layer_list.h"

#include <QDropEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QStyledItemDelegate>
#include <QtMath>

#include "widgets/canvas/viewport.h"
#include "widgets/icons.h"

namespace overpaint {
namespace {

constexpr int kLayerIconSide = 28;

enum LayerRole : uint16_t { kIdRole = Qt::UserRole, kGuideRole, kVersionRole, kLockRole };

/// Draws the icon that a row names under kLockRole at its right end.
class LockBadges : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override {
    QStyledItemDelegate::paint(painter, option, index);
    icon_named(index.data(kLockRole).toString())
        .paint(painter, QStyle::alignedRect(option.direction, Qt::AlignRight | Qt::AlignVCenter,
                                            {16, 16}, option.rect.adjusted(4, 0, -4, 0)));
  }
};

/// Rows are changed in place, so that the scrolling and the folded groups stay as they are.
QTreeWidgetItem& row_at(QTreeWidgetItem& parent, int row) {
  if (row == parent.childCount()) parent.addChild(new QTreeWidgetItem);
  parent.child(row)->setSizeHint(0, {0, kLayerIconSide + 4});
  return *parent.child(row);
}

void remove_rows_from(QTreeWidgetItem& parent, int row) {
  while (parent.childCount() > row) delete parent.takeChild(row);
}

QPixmap layer_icon(const Layer& layer, const QRect& frame, int side) {
  const int level = level_for_scale(1.0 * side / std::max(frame.width(), frame.height()));
  const QImage small = layer.pixels.copy(at_level(frame, level), level)
                           .scaled(side, side, Qt::KeepAspectRatio, Qt::SmoothTransformation);
  QPixmap icon(side, side);
  icon.fill(Qt::transparent);
  QRect place = small.rect();
  place.moveCenter(icon.rect().center());
  QPainter painter(&icon);
  painter.drawImage(place, small);
  const bool is_mask = layer.id == Artwork::kMaskId;
  if (is_mask) {
    // A mask is white on black, as in its file.
    painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
    painter.fillRect(place, Qt::white);
  }
  painter.setCompositionMode(QPainter::CompositionMode_DestinationOver);
  painter.fillRect(place, is_mask ? QBrush(Qt::black) : checkerboard());
  return icon;
}

}  // namespace

LayerList::LayerList(Document& document, GuideEditor& guides)
    : document_(document), guides_(guides) {
  setObjectName("layer_list");
  setAccessibleName(tr("Layers"));
  setHeaderHidden(true);
  setItemDelegate(new LockBadges(this));
  setIconSize({kLayerIconSide, kLayerIconSide});
  setIndentation(14);
  setFrameShape(NoFrame);
  setDragDropMode(InternalMove);
  setMinimumHeight(2 * kLayerIconSide);
  // These are queued, since an edit may come from one of the rows that it removes.
  for (const auto event :
       {&Document::artwork_changed, &Document::layer_chosen, &Document::controls_changed})
    connect(&document, event, this, &LayerList::show_document, Qt::QueuedConnection);
  connect(this, &QTreeWidget::currentItemChanged, this, &LayerList::choose);
  connect(this, &QTreeWidget::itemChanged, this, &LayerList::apply);
}

void LayerList::show_document() {
  const QScopedValueRollback guard(is_being_set_, true);
  const Artwork& artwork = document_.artwork();
  QTreeWidgetItem& root = *invisibleRootItem();
  if (artwork.is_empty()) return remove_rows_from(root, 0);
  int row = 0;
  show_layer(artwork.mask, row_at(root, row++));
  show_guides(row);
  show_layers(artwork.layers, root, row);
}

void LayerList::show_guides(int& row) {
  const Artwork& artwork = document_.artwork();
  ControlSettings controls = document_.controls();
  PictureFiles references = document_.references();
  for (qulonglong index = 0; const GuidePicture& picture : guide_pictures(controls, references)) {
    QTreeWidgetItem& item = row_at(*invisibleRootItem(), row++);
    remove_rows_from(item, 0);
    item.setFlags(Qt::ItemIsEnabled | Qt::ItemIsSelectable);
    for (const int role : std::initializer_list<int>{Qt::CheckStateRole, kVersionRole, kLockRole})
      item.setData(0, role, {});
    item.setData(0, kIdRole, Artwork::kGuideId);
    item.setData(0, kGuideRole, index);
    item.setIcon(0, icon_named(picture.is_mask ? "mask_tool" : "edit_result"));
    item.setText(0, picture.title);

    item.setToolTip(0,
                    tr("Choose it to draw on it. Its settings are among the controls on the left"));
    if (artwork.current == Artwork::kGuideId && artwork.guide && artwork.guide->index == index)
      setCurrentItem(&item);
    ++index;
  }
}

void LayerList::show_layers(const Layers& layers, QTreeWidgetItem& parent, int first_row) {
  for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer)
    show_layer(*layer, row_at(parent, first_row++));
  remove_rows_from(parent, first_row);
}

void LayerList::show_layer(const Layer& layer, QTreeWidgetItem& item) {
  const Artwork& artwork = document_.artwork();
  const bool is_mask = layer.id == Artwork::kMaskId;
  const bool is_new = item.data(0, kIdRole) != layer.id;
  Qt::ItemFlags flags = Qt::ItemIsEnabled | Qt::ItemIsSelectable | Qt::ItemIsUserCheckable;
  if (!is_mask) flags |= Qt::ItemIsEditable | Qt::ItemIsDragEnabled;
  item.setFlags(flags.setFlag(Qt::ItemIsDropEnabled, layer.is_group));
  item.setData(0, kIdRole, layer.id);
  item.setText(0, is_mask ? tr("Mask") : layer.name);
  item.setToolTip(0, is_mask ? tr("What Generate repaints, and what is selected")
                             : "<p>" + layer.name.toHtmlEscaped() + "</p>");
  item.setCheckState(0, layer.is_visible ? Qt::Checked : Qt::Unchecked);
  item.setData(0, kLockRole,
               layer.is_locked     ? "lock_layer"
               : layer.locks_alpha ? "lock_alpha"
                                   : "");
  const qulonglong version = qHashMulti(0, layer.id, layer.pixels.revision(), artwork.frame);
  if (item.data(0, kVersionRole) != version) {
    item.setData(0, kVersionRole, version);
    item.setIcon(0, layer.is_group
                        ? icon_named("group_layer")
                        : QIcon(layer_icon(layer, artwork.frame,
                                           qCeil(kLayerIconSide * devicePixelRatioF()))));
  }
  show_layers(layer.children, item, 0);
  if (is_new) item.setExpanded(true);
  if (layer.id == artwork.current && currentItem() != &item) setCurrentItem(&item);
}

void LayerList::choose(const QTreeWidgetItem* item) {
  if (is_being_set_ || !item) return;
  const int id = item->data(0, kIdRole).toInt();
  if (id == Artwork::kGuideId) return guides_.open(item->data(0, kGuideRole).toULongLong());
  if (document_.artwork().find(id)) document_.choose_layer(id);
}

void LayerList::apply(const QTreeWidgetItem* item) {
  const Layer* layer =
      is_being_set_ ? nullptr : document_.artwork().find(item->data(0, kIdRole).toInt());
  if (!layer) return;
  const bool is_visible = item->checkState(0) == Qt::Checked;
  const QString label = is_visible == layer->is_visible ? tr("renaming the layer")
                        : is_visible                    ? tr("showing the layer")
                                                        : tr("hiding the layer");
  document_.change(label, [&, id = layer->id](Artwork artwork) {
    artwork.find(id)->is_visible = is_visible;
    if (id != Artwork::kMaskId && !item->text(0).trimmed().isEmpty())
      artwork.find(id)->name = item->text(0).trimmed();
    return artwork;
  });
  // An edit that was refused must not stay in the row.
  QMetaObject::invokeMethod(this, &LayerList::show_document, Qt::QueuedConnection);
}

void LayerList::dropEvent(QDropEvent* event) {
  const QTreeWidgetItem* target = itemAt(event->position().toPoint());
  const DropIndicatorPosition position = dropIndicatorPosition();
  // The rows follow the document, so Qt must not move them too.
  event->setDropAction(Qt::IgnoreAction);
  event->ignore();
  stopAutoScroll();
  setState(NoState);
  viewport()->update();
  document_.change(tr("moving the layer"), [&](const Artwork& artwork) {
    if (artwork.layers.empty()) return artwork;
    if (!target) return with_layer_moved(artwork, artwork.layers.front().id, Beside::Below);
    const int id = target->data(0, kIdRole).toInt();
    if (id < 0) return with_layer_moved(artwork, artwork.layers.back().id, Beside::Above);
    return with_layer_moved(artwork, id,
                            position == OnItem      ? Beside::Inside
                            : position == BelowItem ? Beside::Below
                                                    : Beside::Above);
  });
}

}  // namespace overpaint

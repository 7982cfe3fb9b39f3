#include "widgets/notice_area.h"

#include <QEvent>

#include "widgets/parts.h"

namespace overpaint {

NoticeArea::NoticeArea(QWidget* page, QWidget* anchor, const QList<QWidget*>& banners,
                       Qt::Alignment corner)
    : QWidget(page), anchor_(anchor), corner_(corner) {
  auto* column = new QVBoxLayout;
  column->setSizeConstraint(QLayout::SetNoConstraint);
  for (QWidget* banner : banners) column->addWidget(banner);
  install_layout(this, column);
  anchor->installEventFilter(this);
}

bool NoticeArea::event(QEvent* event) {
  if (event->type() == QEvent::LayoutRequest || event->type() == QEvent::Show) place();
  return QWidget::event(event);
}

bool NoticeArea::eventFilter(QObject*, QEvent* event) {
  if (event->type() == QEvent::Resize || event->type() == QEvent::Move)
    QMetaObject::invokeMethod(this, &NoticeArea::place, Qt::QueuedConnection);
  return false;
}

void NoticeArea::place() {
  constexpr int kInset = 10;
  const QRect room = QRect(anchor_->mapTo(parentWidget(), QPoint()), anchor_->size())
                         .marginsRemoved({kInset, kInset, kInset, kInset});
  const int character = fontMetrics().averageCharWidth();
  const int width =
      std::max(std::min(room.width(), (corner_.testFlag(Qt::AlignRight) ? 56 : 90) * character),
               layout()->minimumSize().width());
  const int height = layout()->isEmpty() ? 0 : layout()->totalHeightForWidth(width);
  setGeometry(QStyle::alignedRect(layoutDirection(), corner_, {width, height}, room));
  raise();
}

}  // namespace overpaint

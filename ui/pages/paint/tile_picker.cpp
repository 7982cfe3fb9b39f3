#include "pages/paint/tile_picker.h"

#include <QKeyEvent>
#include <QMouseEvent>
#include <QPainter>
#include <QStyle>

namespace overpaint {

TilePicker::TilePicker(const TiledImage& picture)
    : size_(picture.size()), centre_(picture.rect().center()) {
  constexpr int kSide = 240;
  int level = 0;
  while (level + 1 < TiledImage::kLevels &&
         std::min(size_.width(), size_.height()) >> (level + 1) >= kSide)
    ++level;
  thumbnail_ = picture.copy({0, 0, size_.width() >> level, size_.height() >> level}, level);
  setObjectName("tile_picker");
  setAccessibleName(tr("The place of the preview"));
  setToolTip(tr("Click where the preview should be"));
  setFocusPolicy(Qt::StrongFocus);
  setMinimumSize(kSide, kSide * 2 / 3);
}

QRect TilePicker::tile() const {
  const QSize size = QSize(side_, side_).boundedTo(size_);
  return {QPoint(std::clamp(centre_.x() - size.width() / 2, 0, size_.width() - size.width()),
                 std::clamp(centre_.y() - size.height() / 2, 0, size_.height() - size.height())),
          size};
}

void TilePicker::set_tile_side(int side) {
  side_ = side;
  update();
}

QRect TilePicker::shown() const {
  return QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter,
                             size_.scaled(size(), Qt::KeepAspectRatio).expandedTo({1, 1}), rect());
}

void TilePicker::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  painter.drawImage(shown(), thumbnail_);
  const double scale = 1.0 * shown().width() / size_.width();
  const QRect frame =
      QTransform::fromScale(scale, scale).mapRect(tile()).translated(shown().topLeft());
  for (const QRect& outside : QRegion(shown()) - frame)
    painter.fillRect(outside, QColor(0, 0, 0, 110));
  painter.setPen(QPen(hasFocus() ? palette().highlight().color() : QColor(Qt::white), 2));
  painter.drawRect(frame.adjusted(1, 1, -1, -1));
}

void TilePicker::mouseMoveEvent(QMouseEvent* event) {
  move_to((event->pos() - shown().topLeft()) * (1.0 * size_.width() / shown().width()));
}

void TilePicker::keyPressEvent(QKeyEvent* event) {
  static const QHash<int, QPoint> directions{{Qt::Key_Left, {-1, 0}},
                                             {Qt::Key_Right, {1, 0}},
                                             {Qt::Key_Up, {0, -1}},
                                             {Qt::Key_Down, {0, 1}}};
  if (!directions.contains(event->key())) return QWidget::keyPressEvent(event);
  move_to(tile().center() + directions[event->key()] * (side_ / 2));
}

void TilePicker::move_to(QPoint centre) {
  const QRect before = tile();
  centre_ = centre;
  update();
  if (tile() != before) Q_EMIT moved();
}

}  // namespace overpaint

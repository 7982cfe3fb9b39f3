#include "widgets/canvas/tools/tool.h"

#include <QPainter>
#include <QtMath>

#include "widgets/canvas/canvas.h"

namespace overpaint {

bool Tool::is_click(QPointF first, QPointF second) const {
  constexpr double kLeastDrag = 8;
  return QLineF(first, second).length() * canvas_.scale() < kLeastDrag;
}

void Tool::draw_outline(QPainter& painter, const QPainterPath& shape, Qt::PenStyle style) const {
  const QPointF origin = canvas_.to_view(QPointF());
  draw_contrasting(
      painter,
      QTransform(canvas_.scale(), 0, 0, canvas_.scale(), origin.x(), origin.y()).map(shape), style);
}

void Tool::draw_handle(QPainter& painter, QPointF point) const {
  painter.setPen(QColor(0, 0, 0, 200));
  painter.setBrush(Qt::white);
  painter.drawRoundedRect(QRectF(canvas_.to_view(point) - QPointF(4.5, 4.5), QSizeF(9, 9)), 2, 2);
}

void draw_contrasting(QPainter& painter, const QPainterPath& shape, Qt::PenStyle style) {
  painter.strokePath(shape, QPen(QColor(0, 0, 0, 150), 3));
  painter.strokePath(shape, QPen(Qt::white, 1, style));
}

QPainterPath path_of(const QRectF& area) {
  QPainterPath path;
  path.addRect(area);
  return path;
}

QPoint pixel_at(QPointF point) { return {qFloor(point.x()), qFloor(point.y())}; }

QPointF place_of(Handle handle, const QRectF& area) {
  return area.center() + QPointF(handle.x() * area.width(), handle.y() * area.height()) / 2;
}

QCursor cursor_of(Handle handle) {
  if (handle.x() == 0) return Qt::SizeVerCursor;
  if (handle.y() == 0) return Qt::SizeHorCursor;
  return handle.x() == handle.y() ? Qt::SizeFDiagCursor : Qt::SizeBDiagCursor;
}

}  // namespace overpaint

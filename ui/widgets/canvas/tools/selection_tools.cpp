#include "widgets/canvas/tools/selection_tools.h"

#include "widgets/canvas/canvas.h"

namespace overpaint {

void ShapeTool::press(const Pointer& pointer) {
  points_ = QPolygonF(QList{pointer.point});
  how_ = canvas_.options().combine_with(pointer.keys);
}

void ShapeTool::drag(const Pointer& pointer) {
  if (kind_ != Kind::Lasso) points_.resize(1);
  points_.append(pointer.point);
  canvas_.update();
}

void ShapeTool::release(const Pointer& pointer) {
  drag(pointer);
  select(std::exchange(points_, {}), how_);
}

void ShapeTool::select(const QPolygonF& points, Combine how) {
  const QRectF bounds = points.boundingRect();
  const QPainterPath shape =
      is_click(bounds.topLeft(), bounds.bottomRight()) ? QPainterPath() : shape_through(points);
  document_.change_slowly(QObject::tr("selecting"), [=](const Artwork& before) {
    return before.with_selection(combined(before.selection(), mask_of_shape(shape), how));
  });
}

void ShapeTool::draw(QPainter& painter) const {
  if (!points_.isEmpty()) draw_outline(painter, shape_through(points_), Qt::DashLine);
}

QPainterPath ShapeTool::shape_through(const QPolygonF& points) const {
  // A rectangle has whole pixels, so that its edge is sharp.
  const QRectF bounds(points.boundingRect().topLeft().toPoint(),
                      QPointF(points.boundingRect().bottomRight().toPoint()));
  if (kind_ == Kind::Rectangle) return path_of(bounds);
  QPainterPath shape;
  shape.setFillRule(Qt::WindingFill);
  if (kind_ == Kind::Ellipse) {
    shape.addEllipse(bounds);
  } else {
    shape.addPolygon(points);
    shape.closeSubpath();
  }
  return shape;
}

void ObjectTool::select(const QPolygonF& points, Combine how) {
  const bool is_point = is_click(points.front(), points.back());
  Q_EMIT canvas_.object_requested(
      is_point ? QRectF(points.front(), QSizeF(0, 0)) : points.boundingRect(), how);
}

void WandTool::press(const Pointer& pointer) {
  const auto select = [tolerance = canvas_.options().tolerance,
                       how = canvas_.options().combine_with(pointer.keys),
                       start = pixel_at(pointer.point)](const Artwork& before) {
    return before.with_selection(
        combined(before.selection(), before.similar_to(start, tolerance), how));
  };
  document_.change_slowly(QObject::tr("selecting"), select);
}

}  // namespace overpaint

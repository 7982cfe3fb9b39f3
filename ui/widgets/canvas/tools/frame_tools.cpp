#include "widgets/canvas/tools/frame_tools.h"

#include <QPainter>

#include "widgets/canvas/canvas.h"

namespace overpaint {

void RectangleTool::press(const Pointer& pointer) {
  start_ = pointer.point;
  handle_ = handle_at(start_);
  is_moving_ = !handle_ && moves_from(start_);
}

void RectangleTool::drag(const Pointer& pointer) {
  if (!dragged_ && is_click(start_, pointer.point)) return;
  const QPoint shift = (pointer.point - start_).toPoint();
  QRect area = QRectF(start_, pointer.point).normalized().toRect();
  if (is_moving_) area = present().translated(shift);
  if (handle_) {
    const int across = handle_->x();
    const int down = handle_->y();
    area = present().adjusted(across < 0 ? shift.x() : 0, down < 0 ? shift.y() : 0,
                              across > 0 ? shift.x() : 0, down > 0 ? shift.y() : 0);
  }
  dragged_ = constrained(area.normalized(), !handle_ && !is_moving_);
  canvas_.update();
}

void RectangleTool::release(const Pointer& pointer) {
  drag(pointer);
  const std::optional<QRect> area = std::exchange(dragged_, std::nullopt);
  canvas_.update();
  if (area && !area->isEmpty()) apply(*area);
}

void RectangleTool::draw(QPainter& painter) const {
  const QRect area = dragged_.value_or(present());
  draw_outline(painter, path_of(area));
  for (const Handle handle : kHandles) draw_handle(painter, place_of(handle, area));
  if (dragged_)
    canvas_.draw_tag(painter, area, QString("%1 × %2").arg(area.width()).arg(area.height()));
}

QCursor RectangleTool::cursor_at(QPointF point) const {
  if (const std::optional<Handle> handle = handle_at(point)) return cursor_of(*handle);
  return moves_from(point) ? Qt::SizeAllCursor : Qt::CrossCursor;
}

std::optional<Handle> RectangleTool::handle_at(QPointF point) const {
  const auto* found = std::ranges::find_if(
      kHandles, [&](Handle handle) { return is_click(place_of(handle, present()), point); });
  return found == kHandles.end() ? std::nullopt : std::optional(*found);
}

void CropTool::apply(const QRect& area) { Q_EMIT canvas_.crop_requested(area); }

QRect BoxTool::constrained(const QRect& area, bool) const {
  // Every model takes sizes that are multiples of this, or scales by little to reach one.
  constexpr int kStep = 16;
  const auto rounded = [](int side) { return std::max(1, (side + kStep / 2) / kStep) * kStep; };
  QRect box(area.topLeft(), QSize(rounded(area.width()), rounded(area.height())));
  // The side that is not being dragged stays where it is.
  if (area.left() != present().left() && area.right() == present().right())
    box.moveRight(area.right());
  if (area.top() != present().top() && area.bottom() == present().bottom())
    box.moveBottom(area.bottom());
  return box;
}

void BoxTool::apply(const QRect& area) {
  document_.change(QObject::tr("placing the box"), [&](Artwork changed) {
    check_canvas_area(area);
    changed.box = area;
    return changed;
  });
}

}  // namespace overpaint

#include "widgets/canvas/tools/transform_tool.h"

#include <QPainter>
#include <cmath>

#include "base/errors.h"
#include "state/document/layer_edits.h"
#include "widgets/canvas/canvas.h"

namespace overpaint {
namespace {

/// `change` acts about `centre`.
QTransform about(QPointF centre, const QTransform& change) {
  return QTransform::fromTranslate(-centre.x(), -centre.y()) * change *
         QTransform::fromTranslate(centre.x(), centre.y());
}

/// A layer is never scaled to nothing, from where it could not be dragged back.
double usable_scale(double scale) {
  return std::copysign(std::clamp(std::abs(scale), 0.01, 100.0), scale);
}

}  // namespace

std::optional<TransformTool::Series> TransformTool::series() const {
  const Layer* layer = artwork().find(artwork().current);
  if (document_.is_busy() || !layer || layer->bounds().isEmpty()) return std::nullopt;
  return last_ && last_->outcome == *layer ? *last_ : Series{*layer};
}

void TransformTool::press(const Pointer& pointer) try {
  artwork().require_unlocked(artwork().current);
  dragged_ = series();
  if (!dragged_) return;
  start_ = pointer.point;
  start_transform_ = dragged_->transform;
  handle_ = handle_at(*dragged_, start_);
  is_rotating_ = is_click(rotation_handle(dragged_->original.bounds(), start_transform_), start_);
} catch (const InputError& error) {
  Q_EMIT document_.failed(error.what());
}

QTransform TransformTool::transform_to(const Pointer& pointer) const {
  const QRectF bounds = dragged_->original.bounds();
  const bool is_shift_down = pointer.keys.testFlag(Qt::ShiftModifier);
  if (is_rotating_) {
    const QPointF centre = start_transform_.map(bounds.center());
    const double degrees = QLineF(centre, pointer.point).angleTo(QLineF(centre, start_));
    return start_transform_ *
           about(centre,
                 QTransform().rotate(is_shift_down ? 15 * std::round(degrees / 15) : degrees));
  }
  if (!handle_) {
    const QPoint shift = (pointer.point - start_).toPoint();
    return start_transform_ * QTransform::fromTranslate(shift.x(), shift.y());
  }
  const QPointF anchor = place_of(-*handle_, bounds);
  const QPointF from = place_of(*handle_, bounds) - anchor;
  const QTransform back = start_transform_.inverted();
  const QPointF to = from + back.map(pointer.point) - back.map(start_);
  QPointF scale(handle_->x() == 0 ? 1 : to.x() / from.x(),
                handle_->y() == 0 ? 1 : to.y() / from.y());
  if (handle_->manhattanLength() == 2 && !is_shift_down)
    scale = QPointF(1, 1) * QPointF::dotProduct(to, from) / QPointF::dotProduct(from, from);
  return about(anchor, QTransform::fromScale(usable_scale(scale.x()), usable_scale(scale.y()))) *
         start_transform_;
}

void TransformTool::drag(const Pointer& pointer) {
  if (!dragged_) return;
  dragged_->transform = transform_to(pointer);
  Layers shown{dragged_->original};
  each_layer(shown, [&](Layer& layer) { layer.drag = dragged_->transform; });
  canvas_.set_dragged_layer(shown.front());
}

void TransformTool::release(const Pointer& pointer) {
  drag(pointer);
  const std::optional<Series> done = std::exchange(dragged_, std::nullopt);
  if (!done || done->transform == start_transform_) return canvas_.set_dragged_layer({});
  last_ = std::make_shared<Series>(*done);
  document_.change_slowly(QObject::tr("transforming"), [outcome = last_](Artwork changed) {
    *changed.find(changed.current) = outcome->original;
    changed = with_layer_transformed(changed, outcome->transform);
    outcome->outcome = *changed.find(changed.current);
    return changed;
  });
}

void TransformTool::draw(QPainter& painter) const {
  const std::optional<Series> shown = dragged_ ? dragged_ : series();
  if (!shown) return;
  const QRectF bounds = shown->original.bounds();
  const QPointF knob = rotation_handle(bounds, shown->transform);
  QPainterPath outline = shown->transform.map(path_of(bounds));
  outline.moveTo(shown->transform.map(place_of({0, -1}, bounds)));
  outline.lineTo(knob);
  draw_outline(painter, outline);
  for (const Handle handle : kHandles)
    draw_handle(painter, shown->transform.map(place_of(handle, bounds)));
  painter.drawEllipse(canvas_.to_view(knob), 6, 6);
}

QCursor TransformTool::cursor_at(QPointF point) const {
  const std::optional<Series> shown = series();
  if (!shown) return Qt::ArrowCursor;
  if (is_click(rotation_handle(shown->original.bounds(), shown->transform), point))
    return Qt::PointingHandCursor;
  const std::optional<Handle> handle = handle_at(*shown, point);
  return handle ? cursor_of(*handle) : Qt::SizeAllCursor;
}

std::optional<Handle> TransformTool::handle_at(const Series& series, QPointF point) const {
  const QRectF bounds = series.original.bounds();
  const auto* found = std::ranges::find_if(kHandles, [&](Handle handle) {
    return is_click(series.transform.map(place_of(handle, bounds)), point);
  });
  return found == kHandles.end() ? std::nullopt : std::optional(*found);
}

/// A large layer has the handle inside its top edge, since there may be no room outside.
QPointF TransformTool::rotation_handle(const QRectF& bounds, const QTransform& transform) const {
  constexpr double kDistance = 26;
  QLineF stalk(transform.map(place_of({0, -1}, bounds)), transform.map(bounds.center()));
  const bool has_room = stalk.length() * canvas_.scale() > 3 * kDistance;
  stalk.setLength((has_room ? kDistance : -kDistance) / canvas_.scale());
  return stalk.p2();
}

}  // namespace overpaint

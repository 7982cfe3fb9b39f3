#include "widgets/canvas/canvas.h"

#include <QMouseEvent>
#include <QPainter>

namespace overpaint {

Canvas::Canvas(Document& document)
    : Viewport("input", tr("Open, drop or paste a picture to repaint, or start a sketch from the "
                           "File menu.\n\nWithout one, the prompt alone is painted.")),
      document_(document) {
  setAccessibleName(tr("Canvas"));
  setAccessibleDescription(tr("The arrow keys move the brush, and paint while Shift is held"));
  connect(&document, &Document::artwork_changed, this,
          [this] { set_picture_size(artwork().picture.size()); });
  connect(&document, &Document::painted, this, [this](const QRect& area) {
    update(to_view(QRectF(area)).toAlignedRect().adjusted(-3, -3, 3, 3));
  });
}

void Canvas::set_tool(Tool tool) {
  document_.end_stroke();
  tool_ = tool;
  crop_start_.reset();
  setCursor(tool == Tool::Hand ? Qt::OpenHandCursor : Qt::CrossCursor);
  update();
}

void Canvas::set_brush(const Brush& brush) {
  brush_ = brush;
  update();
}

void Canvas::set_hint(const QImage& hint) {
  hint_ = hint;
  update();
}

void Canvas::draw_hint(QPainter& painter) const {
  if (hint_.isNull()) return;
  const bool is_alone = artwork().picture.is_null();
  const QRectF frame = is_alone ? QRectF(rect()) : to_view(QRectF(artwork().picture.rect()));
  QRectF area({}, QSizeF(hint_.size()).scaled(frame.size(), Qt::KeepAspectRatio));
  area.moveCenter(frame.center());
  painter.save();
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  painter.setOpacity(is_alone ? 1 : 0.65);
  painter.drawImage(area, hint_);
  painter.restore();
}

void Canvas::paintEvent(QPaintEvent* event) {
  QPainter painter(this);
  draw_background(painter, artwork().picture.is_null() && hint_.isNull());
  if (artwork().picture.is_null()) return draw_hint(painter);
  draw(painter, artwork().picture, event->rect());
  draw_hint(painter);
  if (!artwork().mask.is_blank())
    draw(painter, artwork().mask, event->rect(), QColor(255, 45, 120, 130));
  if (!pointer_ || is_panning()) return;
  painter.setRenderHint(QPainter::Antialiasing);
  if (crop_start_) {
    const QRegion cut_off = QRegion(rect()) - to_view(QRectF(crop_frame())).toRect();
    for (const QRect& part : cut_off) painter.fillRect(part, QColor(0, 0, 0, 140));
  }
  // A light line over a dark one is visible on any picture.
  for (const QPen& pen : {QPen(QColor(0, 0, 0, 150), 3), QPen(Qt::white, 1)}) {
    painter.setPen(pen);
    if (has_brush()) painter.drawEllipse(brush_outline());
    if (crop_start_) painter.drawRect(to_view(QRectF(crop_frame())));
  }
}

void Canvas::mousePressEvent(QMouseEvent* event) {
  Viewport::mousePressEvent(event);
  if (is_panning() || artwork().picture.is_null()) return;
  move_pointer(event->position());
  const QPointF point = to_picture(event->position());
  if (event->button() == Qt::RightButton && tool_ == Tool::Colour) {
    const QRect pixel =
        QRect(qFloor(point.x()), qFloor(point.y()), 1, 1) & artwork().picture.rect();
    if (!pixel.isEmpty()) Q_EMIT colour_picked(artwork().picture.copy(pixel).pixelColor(0, 0));
  }
  if (event->button() != Qt::LeftButton) return;
  if (tool_ == Tool::Crop) crop_start_ = point;
  if (has_brush()) begin_stroke();
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  Viewport::mouseMoveEvent(event);
  move_pointer(event->position());
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
  Viewport::mouseReleaseEvent(event);
  if (event->button() != Qt::LeftButton) return;
  move_pointer(event->position());
  document_.end_stroke();
  if (!crop_start_) return;
  const QRect frame = crop_frame();
  crop_start_.reset();
  update();
  // A smaller frame was a click, not a drag.
  if (std::min(frame.width(), frame.height()) * scale() >= 8) Q_EMIT crop_requested(frame);
}

void Canvas::leaveEvent(QEvent*) {
  if (!crop_start_) move_pointer(std::nullopt);
}

void Canvas::keyPressEvent(QKeyEvent* event) {
  const QPointF direction = direction_of(*event);
  if (!has_brush() || direction.isNull()) return Viewport::keyPressEvent(event);
  if (!pointer_) pointer_ = QRectF(rect()).center();
  if (event->modifiers().testFlag(Qt::ShiftModifier)) begin_stroke();
  move_pointer(*pointer_ + direction * 8);
}

void Canvas::keyReleaseEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Shift) document_.end_stroke();
  Viewport::keyReleaseEvent(event);
}

void Canvas::focusOutEvent(QFocusEvent* event) {
  document_.end_stroke();
  Viewport::focusOutEvent(event);
}

void Canvas::begin_stroke() {
  Brush brush = brush_;
  if (tool_ != Tool::Colour) brush.colour = qRgba(0, 0, 0, tool_ == Tool::Mask ? 255 : 0);
  const QString label = tool_ == Tool::Colour ? tr("the stroke")
                        : tool_ == Tool::Mask ? tr("masking")
                                              : tr("erasing");
  document_.begin_stroke(label, tool_ != Tool::Colour, brush, to_picture(pointer_.value()));
}

void Canvas::move_pointer(std::optional<QPointF> point) {
  const auto repaint_outline = [this] {
    if (pointer_ && has_brush()) update(brush_outline().toAlignedRect().adjusted(-3, -3, 3, 3));
  };
  repaint_outline();
  pointer_ = point;
  repaint_outline();
  if (crop_start_) update();
  if (point) document_.extend_stroke(to_picture(*point));
}

QRectF Canvas::brush_outline() const {
  const QPointF reach = QPointF(1, 1) * brush_.diameter / 2 * scale();
  return {pointer_.value() - reach, pointer_.value() + reach};
}

QRect Canvas::crop_frame() const {
  return QRectF(crop_start_.value(), to_picture(pointer_.value())).normalized().toRect() &
         artwork().picture.rect();
}

}  // namespace overpaint

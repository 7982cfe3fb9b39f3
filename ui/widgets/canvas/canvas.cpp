#include "widgets/canvas/canvas.h"

#include <QGuiApplication>
#include <QMouseEvent>
#include <QTabletEvent>

#include "layers/compositor.h"

namespace overpaint {

Combine ToolOptions::combine_with(Qt::KeyboardModifiers keys) const {
  if (keys.testAnyFlags(Qt::ControlModifier | Qt::AltModifier)) return Combine::Subtract;
  return keys.testFlag(Qt::ShiftModifier) ? Combine::Add : combine;
}

std::optional<TiledImage> ToolOptions::clip_for(const Artwork& artwork) const {
  if (!paints_inside_mask || artwork.mask.pixels.is_blank() || artwork.current == Artwork::kMaskId)
    return std::nullopt;
  return artwork.mask.pixels;
}

Canvas::Canvas(Document& document)
    : Viewport("input", tr("Open, drop or paste a picture to repaint, or start a sketch from the "
                           "File menu.\n\nWithout one, the prompt alone is painted.")),
      document_(document) {
  setAccessibleName(tr("Canvas"));
  setAccessibleDescription(tr("The arrow keys move the tool, and drag it while Shift is held"));
  setTabletTracking(true);
  for (const auto event : {&Document::artwork_changed, &Document::layer_chosen})
    connect(&document, event, this, &Canvas::follow_document);
  connect(&document, &Document::busy_changed, this, [this] {
    if (!document_.is_busy()) set_dragged_layer({});
  });
  connect(&document, &Document::painted, this, [this](const QRect& area) {
    // A smoothed pixel depends on its neighbours.
    const int margin = 3 + qRound(scale());
    update(to_view(QRectF(area)).toAlignedRect().adjusted(-margin, -margin, margin, margin));
  });
}

void Canvas::follow_document() {
  update_picture_area(std::exchange(frame_, shown_frame()) == shown_frame());
}

void Canvas::update_picture_area(bool keeps_view) {
  const bool is_empty = artwork().is_empty();
  set_picture_area(is_empty ? (preview_.isNull() ? staged_area_ : preview_area_)
                            : frame_ | artwork().box.value_or(frame_),
                   keeps_view && !is_empty);
}

QRect Canvas::shown_frame() const {
  const std::optional<Guide>& guide = artwork().guide;
  return artwork().current == Artwork::kGuideId && guide && guide->is_shown_alone ? guide->area
                                                                                  : artwork().frame;
}

void Canvas::set_tool(std::unique_ptr<Tool> tool) {
  release_tool();
  tool_ = std::move(tool);
  setCursor(tool_ ? Qt::CrossCursor : Qt::OpenHandCursor);
  update();
}

void Canvas::set_options(const ToolOptions& options) {
  options_ = options;
  update();
}

void Canvas::pick_colour(QPointF point) {
  const bool is_on_guide =
      artwork().current == Artwork::kGuideId && artwork().selection_id() != Artwork::kGuideId;
  const QRgb colour =
      qUnpremultiply(composite(is_on_guide ? Layers{artwork().guide->layer} : artwork().layers,
                               {pixel_at(point), QSize(1, 1)})
                         .pixel(0, 0));
  if (qAlpha(colour) > 0) Q_EMIT colour_picked(QColor(colour));
}

void Canvas::set_hint(const QImage& hint) {
  hint_ = hint;
  update();
}

void Canvas::set_dragged_layer(const std::optional<Layer>& layer) {
  if (!layer && !dragged_) return;
  dragged_ = layer;
  update();
}

void Canvas::set_seen_area(const QRect& area) {
  if (std::exchange(seen_area_, area) != area) update();
}

void Canvas::set_preview(const QImage& preview, const QRect& area) {
  preview_ = preview;
  preview_area_ = area;
  update_picture_area(true);
}

void Canvas::set_staged(const TiledImage& pixels, const QRect& area) {
  staged_ = pixels;
  staged_area_ = area;
  update_picture_area(true);
}

void Canvas::set_comparing(bool comparing) {
  is_comparing_ = comparing;
  update();
}

std::optional<int> Canvas::wipe_edge() const {
  if (!is_comparing_ || !shows_staged()) return std::nullopt;
  const QRectF area = to_view(QRectF(staged_.bounds()));
  return qRound(area.left() + wipe_ * area.width());
}

Pointer Canvas::pointer_of(const QSinglePointEvent& event) const {
  return {{.point = to_picture(event.position()),
           .seconds = static_cast<double>(event.timestamp()) / 1000},
          event.modifiers()};
}

void Canvas::mousePressEvent(QMouseEvent* event) {
  const bool is_left = event->button() == Qt::LeftButton;
  is_dragging_wipe_ = is_left && wipe_edge() && std::abs(*wipe_edge() - event->position().x()) < 10;
  Viewport::mousePressEvent(event);
  if (is_panning() || is_dragging_wipe_) return;
  if (event->button() == Qt::RightButton && has_brush()) pick_colour(pointer_of(*event).point);
  if (is_left) press_tool(pointer_of(*event));
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  Viewport::mouseMoveEvent(event);
  if (!is_dragging_wipe_) return move_pointer(pointer_of(*event));
  const QRectF area = staged_.bounds();
  wipe_ = std::clamp(
      (to_picture(event->position()).x() - area.left()) / std::max(area.width(), 1.0), 0.0, 1.0);
  update();
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
  Viewport::mouseReleaseEvent(event);
  if (event->button() != Qt::LeftButton || std::exchange(is_dragging_wipe_, false)) return;
  move_pointer(pointer_of(*event));
  release_tool();
}

void Canvas::tabletEvent(QTabletEvent* event) {
  // Qt repeats an ignored event as one of the mouse, which pans, picks a colour or drags the wipe.
  const bool starts = event->type() == QEvent::TabletPress && event->button() == Qt::LeftButton &&
                      tool_ && !is_space_down() && !wipe_edge();
  event->setAccepted(starts || (is_pressed_ && is_pen_down_));
  if (!event->isAccepted()) return;
  constexpr double kGreatestTilt = 60;
  Pointer pointer = pointer_of(*event);
  pointer.pressure = event->pressure();
  pointer.tilt = QPointF(event->xTilt(), event->yTilt()) / kGreatestTilt;
  pointer.is_eraser = event->pointerType() == QPointingDevice::PointerType::Eraser;
  if (starts) {
    setFocus();
    press_tool(pointer);
    is_pen_down_ = true;
  } else if (event->type() == QEvent::TabletRelease && event->button() == Qt::LeftButton) {
    release_tool();
  } else {
    move_pointer(pointer);
  }
}

void Canvas::leaveEvent(QEvent*) {
  if (!is_pressed_) move_pointer(std::nullopt);
}

void Canvas::keyPressEvent(QKeyEvent* event) {
  const QPointF direction = direction_of(*event);
  if (!tool_ || direction.isNull()) return Viewport::keyPressEvent(event);
  Pointer pointer{{pointer_ ? pointer_->point : to_picture(QRectF(rect()).center())}};
  pointer.seconds = static_cast<double>(event->timestamp()) / 1000;
  if (event->modifiers().testFlag(Qt::ShiftModifier)) press_tool(pointer);
  pointer.point += direction * 8 / scale();
  move_pointer(pointer);
}

void Canvas::keyReleaseEvent(QKeyEvent* event) {
  // Shift also changes what a drag of the mouse does, and letting it go must not end that drag.
  if (event->key() == Qt::Key_Shift && !is_pen_down_ &&
      QGuiApplication::mouseButtons() == Qt::NoButton)
    release_tool();
  Viewport::keyReleaseEvent(event);
}

void Canvas::focusOutEvent(QFocusEvent* event) {
  release_tool();
  Viewport::focusOutEvent(event);
}

void Canvas::press_tool(const Pointer& pointer) {
  if (!tool_ || is_pressed_ || artwork().is_empty()) return;
  move_pointer(pointer);
  is_pressed_ = true;
  tool_->press(pointer);
  if (!staged_.is_blank()) update();
}

void Canvas::move_pointer(const std::optional<Pointer>& pointer) {
  const auto repaint_outline = [this] {
    if (pointer_ && tool_) update(brush_outline().toAlignedRect().adjusted(-3, -3, 3, 3));
  };
  repaint_outline();
  pointer_ = pointer;
  repaint_outline();
  if (!pointer || !tool_) return;
  if (is_pressed_) return tool_->drag(*pointer);
  setCursor(tool_->cursor_at(pointer->point));
}

void Canvas::release_tool() {
  is_pen_down_ = false;
  if (std::exchange(is_pressed_, false)) tool_->release(pointer_.value());
}

QRectF Canvas::brush_outline() const {
  const QPointF reach = QPointF(1, 1) * tool_->brush_diameter() / 2 * scale();
  return {to_view(pointer_->point) - reach, to_view(pointer_->point) + reach};
}

}  // namespace overpaint

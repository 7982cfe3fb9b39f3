// How the canvas is drawn. canvas.cpp has its input and its state.
#include <QPaintEvent>
#include <QPainter>

#include "layers/transform.h"
#include "widgets/canvas/canvas.h"

namespace overpaint {
namespace {

/// The time that one repaint may spend on compositing.
constexpr std::chrono::milliseconds kCompositingTime{10};

}  // namespace

void Canvas::paintEvent(QPaintEvent* event) {
  QPainter painter(this);
  const bool has_result = !preview_.isNull() || !staged_.is_blank();
  draw_background(painter, artwork().is_empty() && hint_.isNull() && !has_result);
  if (!artwork().is_empty()) draw_layers(painter, event->rect());
  if (!has_result && artwork().current != Artwork::kGuideId) draw_hint(painter);
  draw_results(painter, event->rect());
  if (artwork().is_empty()) return;
  painter.setRenderHint(QPainter::Antialiasing);
  draw_frames(painter);
  if (!tool_) return;
  tool_->draw(painter);
  if (!pointer_ || is_panning() || tool_->brush_diameter() == 0) return;
  QPainterPath circle;
  circle.addEllipse(brush_outline());
  draw_contrasting(painter, circle);
}

void Canvas::draw_layers(QPainter& painter, const QRect& exposed) {
  Artwork shown = artwork();
  if (Layer* layer = dragged_ ? shown.find(dragged_->id) : nullptr) *layer = *dragged_;
  const Layers layers = shown.shown_layers();
  const QRect box = shown.box.value_or(frame_);
  QRect bounds;
  each_layer(layers,
             [&](const Layer& layer) { bounds |= layer.drag.mapRect(layer.pixels.bounds()); });

  for (const QRect& area : {frame_, box})
    painter.fillRect(to_view(QRectF(area)) & QRectF(exposed), checkerboard());
  const QDeadlineTimer deadline(kCompositingTime, Qt::PreciseTimer);
  const auto composite = [&](const QRect& area, int level) {
    QImage pixels = cache_.pixels(layers, area, level, deadline);
    if (!cache_.stale_area().isEmpty())
      update(to_view(QRectF(cache_.stale_area())).toAlignedRect());
    return pixels;
  };
  draw(painter, composite, bounds, exposed);

  const Layer& mask = *shown.find(shown.selection_id());
  if (mask.is_visible && !shows_staged() && preview_.isNull() && frame_ == shown.frame) {
    const auto marks = [&](const QRect& area, int level) {
      if (mask.drag.isIdentity()) return mask.pixels.copy(area, level);
      return TiledImage::assemble(area, level, QImage::Format_Alpha8, [&](QPoint corner) {
        return transformed_tile(mask.pixels, mask.drag, corner, level);
      });
    };
    draw(painter, marks, mask.drag.mapRect(mask.pixels.bounds()), exposed,
         mask.id == Artwork::kMaskId ? QColor(255, 45, 120, 130) : QColor(40, 170, 255, 130));
  }
  // Paint beyond the frame is kept, but it is no part of the picture.
  QRegion outside(to_view(QRectF(bounds)).toAlignedRect() & exposed);
  for (const QRect& area : {frame_, box}) outside -= to_view(QRectF(area)).toAlignedRect();
  QColor veil = background_colour();
  veil.setAlpha(190);
  for (const QRect& part : outside) painter.fillRect(part, veil);
}

void Canvas::draw_results(QPainter& painter, const QRect& exposed) const {
  if (!preview_.isNull() && !document_.is_in_stroke()) {
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.drawImage(to_view(QRectF(preview_area_)), preview_);
  }
  if (!shows_staged()) return;
  const std::optional<int> edge = wipe_edge();
  draw(painter, staged_, exposed & QRect(QPoint(edge.value_or(0), 0), rect().bottomRight()));
  if (edge) draw_wipe_line(painter, *edge, to_view(QRectF(staged_.bounds())).toRect() & rect());
}

void Canvas::draw_hint(QPainter& painter) const {
  if (hint_.isNull()) return;
  const bool is_alone = artwork().is_empty();
  const QRectF frame = is_alone ? QRectF(rect()) : to_view(QRectF(artwork().frame));
  QRectF area({}, QSizeF(hint_.size()).scaled(frame.size(), Qt::KeepAspectRatio));
  area.moveCenter(frame.center());
  painter.save();
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  painter.setOpacity(is_alone ? 1 : 0.65);
  painter.drawImage(area, hint_);
  painter.restore();
}

void Canvas::draw_frames(QPainter& painter) const {
  if (const std::optional<QRect>& box = artwork().box) {
    painter.strokePath(path_of(to_view(QRectF(*box))), QPen(palette().highlight(), 2));
    if (!is_pressed_ && !wipe_edge())
      draw_tag(painter, *box, tr("Generates here, %1 × %2").arg(box->width()).arg(box->height()));
  }
  if (!seen_area_.isEmpty() && seen_area_ != artwork().area() && !shows_staged()) {
    draw_contrasting(painter, path_of(to_view(QRectF(seen_area_))), Qt::DashLine);
    draw_tag(painter, seen_area_, tr("The model sees this"));
  }
}

void Canvas::draw_tag(QPainter& painter, const QRect& area, const QString& text) const {
  QRect tag = fontMetrics().boundingRect(text).marginsAdded({6, 2, 6, 2});
  const QPoint corner = to_view(QPointF(area.topLeft())).toPoint();
  tag.moveTopLeft({std::max(corner.x(), 0), std::max(corner.y() - tag.height() - 3, 0)});
  painter.setPen(Qt::NoPen);
  painter.setBrush(QColor(0, 0, 0, 170));
  painter.drawRoundedRect(tag, 4, 4);
  painter.setPen(Qt::white);
  painter.drawText(tag, Qt::AlignCenter, text);
}

}  // namespace overpaint

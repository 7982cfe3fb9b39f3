#include "widgets/canvas/viewport.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

namespace overpaint {

Viewport::Viewport(const QString& name, QString hint) : hint_(std::move(hint)) {
  setObjectName(name);
  setMinimumSize(160, 160);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
}

void Viewport::set_zoom(double zoom) { zoom_about(QRectF(rect()).center(), zoom); }

void Viewport::fit() {
  is_fitting_ = true;
  if (!picture_area_.isEmpty()) {
    const QSizeF fitted =
        QSizeF(picture_area_.size()).scaled(size() - QSize(20, 20), Qt::KeepAspectRatio);
    scale_ = fitted.width() / picture_area_.width();
    origin_ = QPointF(width() - fitted.width(), height() - fitted.height()) / 2 -
              QPointF(picture_area_.topLeft()) * scale_;
  }
  update();
  Q_EMIT view_changed();
}

void Viewport::match(const Viewport& other) {
  const QSignalBlocker blocker(this);
  if (other.is_fitting_ || picture_area_.isEmpty() || other.picture_area_.isEmpty()) return fit();
  const QRectF shown = other.to_view(QRectF(other.picture_area_));
  scale_ = shown.width() / picture_area_.width();
  origin_ = shown.center() + (rect().center() - other.rect().center()) -
            QRectF(picture_area_).center() * scale_;
  is_fitting_ = false;
  update();
}

void Viewport::set_picture_area(const QRect& area, bool keeps_view) {
  if (std::exchange(picture_area_, area) != area && !keeps_view) fit();
  update();
}

void Viewport::zoom_about(QPointF anchor, double zoom) {
  const QPointF fixed = to_picture(anchor);
  scale_ = std::clamp(zoom, 0.01, 64.0) / devicePixelRatioF();
  pan_by(anchor - to_view(fixed));
}

void Viewport::pan_by(QPointF distance) {
  // Part of the picture stays visible, and at 100% its pixels align with the screen's.
  constexpr double kLeastShown = 24;
  const QSizeF shown = QSizeF(picture_area_.size().expandedTo({1, 1})) * scale_;
  const QPointF corner = QPointF(picture_area_.topLeft()) * scale_;
  const auto held = [&](double origin, double start, double length, int room) {
    return std::round(std::clamp(origin, kLeastShown - length - start, room - kLeastShown - start) *
                      devicePixelRatioF()) /
           devicePixelRatioF();
  };
  origin_ = {held(origin_.x() + distance.x(), corner.x(), shown.width(), width()),
             held(origin_.y() + distance.y(), corner.y(), shown.height(), height())};
  is_fitting_ = false;
  update();
  Q_EMIT view_changed();
}

QColor Viewport::background_colour() const {
  // The background must differ from a white canvas.
  const QColor base = palette().base().color();
  return base.lightness() > 128 ? palette().window().color().darker(108) : base;
}

void Viewport::draw_background(QPainter& painter, bool is_empty) const {
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  const QColor background = background_colour();
  painter.setPen(hasFocus() ? palette().mid().color() : background);
  painter.setBrush(background);
  painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
  painter.setPen(palette().placeholderText().color());
  if (is_empty)
    painter.drawText(rect().marginsRemoved({24, 8, 24, 8}), Qt::AlignCenter | Qt::TextWordWrap,
                     hint_);
  painter.restore();
}

void Viewport::draw(QPainter& painter, const TiledImage& image, const QRect& exposed,
                    const QColor& tint) const {
  draw(painter, std::bind_front(&TiledImage::copy, &image), image.bounds(), exposed, tint);
}

void Viewport::draw(QPainter& painter, const PixelSource& source, const QRect& bounds,
                    const QRect& exposed, const QColor& tint) const {
  const int level = level_for_scale(zoom());
  const double step = 1 << level;
  const QRect wanted =
      QRectF(to_picture(exposed.topLeft()) / step, QSizeF(exposed.size()) / scale_ / step)
          .toAlignedRect();
  const QRect area = wanted.adjusted(-2, -2, 2, 2) & at_level(bounds, level);
  if (area.isEmpty() || bounds.isEmpty()) return;
  QImage pixels = source(area, level);
  if (tint.isValid()) {
    QList<QRgb> shades;
    for (int mark = 0; mark < 256; ++mark)
      shades.append(qRgba(tint.red(), tint.green(), tint.blue(), tint.alpha() * mark / 255));
    pixels.reinterpretAsFormat(QImage::Format_Indexed8);
    pixels.setColorTable(shades);
  }
  painter.save();
  painter.setClipRect(to_view(QRectF(bounds)) & exposed, Qt::IntersectClip);
  painter.setRenderHint(QPainter::SmoothPixmapTransform, zoom() < 4);
  painter.drawImage(to_view(QRectF(QPointF(area.topLeft()) * step, QSizeF(area.size()) * step)),
                    pixels);
  painter.restore();
}

void Viewport::draw_wipe_line(QPainter& painter, int edge, const QRect& picture) const {
  painter.save();
  painter.fillRect(edge - 2, picture.top(), 4, picture.height(), QColor(0, 0, 0, 90));
  painter.fillRect(edge - 1, picture.top(), 2, picture.height(), Qt::white);
  painter.setRenderHint(QPainter::Antialiasing);
  for (const auto& [text, side] : {std::pair(tr("Before"), -1), {tr("After"), 1}}) {
    QRect tag = fontMetrics().boundingRect(text).marginsAdded({8, 3, 8, 3});
    tag.moveCenter({edge + side * (tag.width() / 2 + 8), picture.top() + tag.height()});
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(0, 0, 0, 160));
    painter.drawRoundedRect(tag, 4, 4);
    painter.setPen(Qt::white);
    painter.drawText(tag, Qt::AlignCenter, text);
  }
  painter.restore();
}

void Viewport::resizeEvent(QResizeEvent*) {
  if (is_fitting_) fit();
}

void Viewport::wheelEvent(QWheelEvent* event) {
  zoom_about(event->position(), zoom() * std::pow(1.2, event->angleDelta().y() / 120.0));
}

void Viewport::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::MiddleButton ||
      (event->button() == Qt::LeftButton && (space_is_down_ || left_button_pans()))) {
    pan_anchor_ = to_picture(event->position());
  }
}

void Viewport::mouseMoveEvent(QMouseEvent* event) {
  if (pan_anchor_) pan_by(event->position() - to_view(*pan_anchor_));
}

void Viewport::mouseReleaseEvent(QMouseEvent*) { pan_anchor_.reset(); }

void Viewport::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Space) {
    space_is_down_ = true;
  } else if (direction_of(*event).isNull()) {
    event->ignore();
  } else {
    pan_by(direction_of(*event) * -40);
  }
}

void Viewport::keyReleaseEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Space && !event->isAutoRepeat()) space_is_down_ = false;
}

void Viewport::focusOutEvent(QFocusEvent* event) {
  space_is_down_ = false;
  QWidget::focusOutEvent(event);
}

QBrush checkerboard() {
  constexpr int kSquare = 8;
  QImage pattern(2 * kSquare, 2 * kSquare, QImage::Format_RGB32);
  pattern.fill(Qt::white);
  for (const int corner : {0, kSquare})
    QPainter(&pattern).fillRect(corner, corner, kSquare, kSquare, Qt::lightGray);
  return pattern;
}

QPointF direction_of(const QKeyEvent& event) {
  static const QHash<int, QPointF> arrows{{Qt::Key_Left, {-1, 0}},
                                          {Qt::Key_Right, {1, 0}},
                                          {Qt::Key_Up, {0, -1}},
                                          {Qt::Key_Down, {0, 1}}};
  return arrows.value(event.key());
}

}  // namespace overpaint

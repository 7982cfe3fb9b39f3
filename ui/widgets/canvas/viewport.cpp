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
  if (!picture_size_.isEmpty()) {
    const QSizeF fitted = QSizeF(picture_size_).scaled(size() - QSize(20, 20), Qt::KeepAspectRatio);
    scale_ = fitted.width() / picture_size_.width();
    origin_ = QPointF(width() - fitted.width(), height() - fitted.height()) / 2;
  }
  update();
  Q_EMIT view_changed();
}

void Viewport::set_picture_size(QSize size) {
  if (std::exchange(picture_size_, size) != size) fit();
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
  const QSizeF shown = QSizeF(picture_size_.expandedTo({1, 1})) * scale_;
  const auto held = [&](double start, double length, int room) {
    return std::round(std::clamp(start, kLeastShown - length, room - kLeastShown) *
                      devicePixelRatioF()) /
           devicePixelRatioF();
  };
  origin_ = {held(origin_.x() + distance.x(), shown.width(), width()),
             held(origin_.y() + distance.y(), shown.height(), height())};
  is_fitting_ = false;
  update();
  Q_EMIT view_changed();
}

void Viewport::draw_background(QPainter& painter, bool is_empty) const {
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  // The background must differ from a white canvas.
  const QColor base = palette().base().color();
  const QColor background = base.lightness() > 128 ? palette().window().color().darker(108) : base;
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
  const int level =
      std::clamp(static_cast<int>(std::floor(-std::log2(zoom()))), 0, TiledImage::kLevels - 1);
  const double step = 1 << level;
  const QRect wanted =
      QRectF(to_picture(exposed.topLeft()) / step, QSizeF(exposed.size()) / scale_ / step)
          .toAlignedRect();
  const QRect area = wanted.adjusted(-2, -2, 2, 2) &
                     QRectF(QPointF(), QSizeF(image.size()) / step).toAlignedRect();
  QImage pixels = image.copy(area, level);
  if (pixels.isNull()) return;
  if (tint.isValid()) {
    QList<QRgb> shades;
    for (int mark = 0; mark < 256; ++mark)
      shades.append(qRgba(tint.red(), tint.green(), tint.blue(), tint.alpha() * mark / 255));
    pixels.reinterpretAsFormat(QImage::Format_Indexed8);
    pixels.setColorTable(shades);
  }
  painter.save();
  painter.setClipRect(to_view(QRectF(image.rect())) & exposed, Qt::IntersectClip);
  painter.setRenderHint(QPainter::SmoothPixmapTransform, zoom() < 4);
  painter.drawImage(to_view(QRectF(QPointF(area.topLeft()) * step, QSizeF(area.size()) * step)),
                    pixels);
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

QPointF direction_of(const QKeyEvent& event) {
  static const QHash<int, QPointF> arrows{{Qt::Key_Left, {-1, 0}},
                                          {Qt::Key_Right, {1, 0}},
                                          {Qt::Key_Up, {0, -1}},
                                          {Qt::Key_Down, {0, 1}}};
  return arrows.value(event.key());
}

}  // namespace overpaint

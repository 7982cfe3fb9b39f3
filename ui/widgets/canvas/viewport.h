#pragma once

#include <QWidget>

#include "layers/tiled_image.h"

namespace overpaint {

/// Shows a picture at any zoom. The wheel zooms, and a drag pans with the middle button or Space.
class Viewport : public QWidget {
  Q_OBJECT

 public:
  Viewport(const QString& name, QString hint);

  /// Screen pixels for each of the picture's.
  double zoom() const { return scale_ * devicePixelRatioF(); }
  void set_zoom(double zoom);
  /// Fits the picture to the view, and keeps it fitted when either changes size.
  void fit();
  bool is_fitted() const { return is_fitting_; }
  /// Shows the same part of its picture as the other view does of its own.
  void match(const Viewport& other);
  QPointF to_view(QPointF point) const { return origin_ + point * scale_; }
  QPointF to_picture(QPointF point) const { return (point - origin_) / scale_; }

  QRectF to_view(const QRectF& area) const {
    return {to_view(area.topLeft()), area.size() * scale_};
  }
  /// The view's pixels for each of the picture's.
  double scale() const { return scale_; }

 Q_SIGNALS:
  void view_changed();

 protected:
  /// Returns the pixels of an area of a mipmap level.
  using PixelSource = std::function<QImage(const QRect& area, int level)>;

  /// Sets what `fit` shows, and what panning keeps in view. If it has changed, it is fitted unless
  /// `keeps_view` is set.
  void set_picture_area(const QRect& area, bool keeps_view = false);
  bool is_space_down() const { return space_is_down_; }
  bool is_panning() const { return pan_anchor_.has_value(); }
  void pan_by(QPointF distance);
  QColor background_colour() const;
  /// Fills the background, and draws the hint if there is no picture.
  void draw_background(QPainter& painter, bool is_empty) const;
  /// Draws the part of `bounds` that lies in `exposed`. A mask is drawn in the colour of `tint`.
  void draw(QPainter& painter, const PixelSource& source, const QRect& bounds, const QRect& exposed,
            const QColor& tint = {}) const;
  void draw(QPainter& painter, const TiledImage& image, const QRect& exposed,
            const QColor& tint = {}) const;
  /// Draws the line of a wipe at `edge`, and names its two sides.
  void draw_wipe_line(QPainter& painter, int edge, const QRect& picture) const;
  /// Whether the left button pans too.
  virtual bool left_button_pans() const { return true; }

  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void keyReleaseEvent(QKeyEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;

 private:
  void zoom_about(QPointF anchor, double zoom);

  QString hint_;
  QRect picture_area_;
  double scale_ = 1;
  QPointF origin_;
  bool is_fitting_ = true;
  bool space_is_down_ = false;
  std::optional<QPointF> pan_anchor_;
};

/// The pattern that shows where a picture is transparent.
QBrush checkerboard();

/// The direction of an arrow key; a null point for any other key.
QPointF direction_of(const QKeyEvent& event);

}  // namespace overpaint

#pragma once

#include "state/document/document.h"
#include "widgets/canvas/viewport.h"

namespace overpaint {

enum class Tool : uint8_t { Hand, Mask, Eraser, Colour, Crop };

/// The document's picture under its mask, and the tools that edit them. Without a mouse, the arrow
/// keys move the brush, and paint while Shift is held.
class Canvas : public Viewport {
  Q_OBJECT

 public:
  explicit Canvas(Document& document);

  const Artwork& artwork() const { return document_.artwork(); }
  void set_tool(Tool tool);
  /// Only the colour tool uses the brush's colour.
  void set_brush(const Brush& brush);
  /// Shows a control's hint over the picture, or alone if there is none. A null image removes it.
  void set_hint(const QImage& hint);
  const QImage& hint() const { return hint_; }

 Q_SIGNALS:
  void crop_requested(const QRect& frame);
  void colour_picked(const QColor& colour);

 protected:
  bool left_button_pans() const override { return tool_ == Tool::Hand; }
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void keyReleaseEvent(QKeyEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;

 private:
  bool has_brush() const { return tool_ != Tool::Hand && tool_ != Tool::Crop; }
  void draw_hint(QPainter& painter) const;
  void begin_stroke();
  void move_pointer(std::optional<QPointF> point);
  QRectF brush_outline() const;
  QRect crop_frame() const;

  Document& document_;
  Tool tool_ = Tool::Hand;
  Brush brush_;
  QImage hint_;
  /// The pointer's position, in the view's pixels.
  std::optional<QPointF> pointer_;
  std::optional<QPointF> crop_start_;
};

}  // namespace overpaint

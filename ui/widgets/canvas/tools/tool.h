#pragma once

#include <QCursor>
#include <QPainterPath>

#include "state/document/document.h"

namespace overpaint {

class Canvas;

/// A sample of the pen or the mouse, with the keys that are held.
struct Pointer : PenSample {
  Qt::KeyboardModifiers keys = {};
  /// True for the eraser end of a pen.
  bool is_eraser = false;
};

/// What the left button does on the canvas. The canvas calls `drag` and `release` only after
/// `press`.
class Tool {
 public:
  Tool(Canvas& canvas, Document& document) : canvas_(canvas), document_(document) {}
  virtual ~Tool() = default;

  virtual void press(const Pointer& pointer) = 0;
  virtual void drag(const Pointer&) {}
  virtual void release(const Pointer&) {}
  /// Draws the tool's handles and outlines, in the view's pixels.
  virtual void draw(QPainter&) const {}
  virtual QCursor cursor_at(QPointF) const { return Qt::CrossCursor; }
  /// The width of the circle that follows the pointer, in the canvas's pixels; 0 for none.
  virtual double brush_diameter() const { return 0; }

 protected:
  const Artwork& artwork() const { return document_.artwork(); }
  /// True if the two points of the canvas are so close on the screen that they make a click.
  bool is_click(QPointF first, QPointF second) const;
  /// These take places on the canvas.
  void draw_outline(QPainter& painter, const QPainterPath& shape,
                    Qt::PenStyle style = Qt::SolidLine) const;
  void draw_handle(QPainter& painter, QPointF point) const;

  Canvas& canvas_;
  Document& document_;
};

/// Draws a shape of the view as a light line over a dark one, which shows on any picture.
void draw_contrasting(QPainter& painter, const QPainterPath& shape,
                      Qt::PenStyle style = Qt::SolidLine);
QPainterPath path_of(const QRectF& area);
QPoint pixel_at(QPointF point);

/// One of the eight handles of a rectangle, as its direction from the centre.
using Handle = QPoint;
constexpr std::array<Handle, 8> kHandles{
    {{-1, -1}, {1, -1}, {1, 1}, {-1, 1}, {0, -1}, {1, 0}, {0, 1}, {-1, 0}}};
QPointF place_of(Handle handle, const QRectF& area);
QCursor cursor_of(Handle handle);

}  // namespace overpaint

#pragma once

#include "layers/masks.h"
#include "widgets/canvas/tools/tool.h"

namespace overpaint {

/// A rectangle, an ellipse or a lasso. A click selects nothing.
class ShapeTool : public Tool {
 public:
  enum class Kind : uint8_t { Rectangle, Ellipse, Lasso };

  ShapeTool(Canvas& canvas, Document& document, Kind kind) : Tool(canvas, document), kind_(kind) {}

  void press(const Pointer& pointer) override;
  void drag(const Pointer& pointer) override;
  void release(const Pointer& pointer) override;
  void draw(QPainter& painter) const override;

 protected:
  /// Takes the finished shape's points.
  virtual void select(const QPolygonF& points, Combine how);

 private:
  QPainterPath shape_through(const QPolygonF& points) const;

  Kind kind_;
  QPolygonF points_;
  Combine how_ = Combine::Replace;
};

/// Asks the canvas's owner for the object under a click, or inside a dragged box.
class ObjectTool : public ShapeTool {
 public:
  ObjectTool(Canvas& canvas, Document& document) : ShapeTool(canvas, document, Kind::Rectangle) {}

 protected:
  void select(const QPolygonF& points, Combine how) override;
};

/// Selects the area of similar colour under the pointer.
class WandTool : public Tool {
 public:
  using Tool::Tool;

  void press(const Pointer& pointer) override;
};

}  // namespace overpaint

#pragma once

#include "widgets/canvas/tools/tool.h"

namespace overpaint {

/// A rectangle with handles, which can also be dragged out anew.
class RectangleTool : public Tool {
 public:
  using Tool::Tool;

  void press(const Pointer& pointer) override;
  void drag(const Pointer& pointer) override;
  void release(const Pointer& pointer) override;
  void draw(QPainter& painter) const override;
  QCursor cursor_at(QPointF point) const override;

 protected:
  virtual QRect present() const = 0;
  /// True if a drag that starts there moves the whole rectangle.
  virtual bool moves_from(QPointF point) const = 0;
  /// Adjusts a rectangle that is being dragged. `is_new` is false for a drag of a handle, or a
  /// move.
  virtual QRect constrained(const QRect& area, bool is_new) const = 0;
  virtual void apply(const QRect& area) = 0;

 private:
  std::optional<Handle> handle_at(QPointF point) const;

  QPointF start_;
  std::optional<Handle> handle_;
  bool is_moving_ = false;
  std::optional<QRect> dragged_;
};

/// Its handles crop and extend the picture.
class CropTool : public RectangleTool {
 public:
  using RectangleTool::RectangleTool;

 protected:
  QRect present() const override { return artwork().frame; }
  bool moves_from(QPointF) const override { return false; }
  QRect constrained(const QRect& area, bool is_new) const override {
    return is_new ? area & present() : area;
  }
  void apply(const QRect& area) override;
};

/// Places the box in which Generate paints.
class BoxTool : public RectangleTool {
 public:
  using RectangleTool::RectangleTool;

 protected:
  QRect present() const override { return artwork().area(); }
  bool moves_from(QPointF point) const override {
    return artwork().box && QRectF(*artwork().box).contains(point);
  }
  QRect constrained(const QRect& area, bool is_new) const override;
  void apply(const QRect& area) override;
};

}  // namespace overpaint

#pragma once

#include "widgets/canvas/tools/tool.h"

namespace overpaint {

/// Moves the current layer by a drag, scales it by its handles, and rotates it by the round one.
/// Several drags in a row are each applied to the original pixels, so that they do not add up blur.
class TransformTool : public Tool {
 public:
  using Tool::Tool;

  void press(const Pointer& pointer) override;
  void drag(const Pointer& pointer) override;
  void release(const Pointer& pointer) override;
  void draw(QPainter& painter) const override;
  QCursor cursor_at(QPointF point) const override;

 private:
  /// A layer before the first drag, what the drags have done to it, and the layer that came of
  /// that.
  struct Series {
    Layer original;
    QTransform transform = {};
    Layer outcome = original;
  };

  /// Starts anew if the current layer is not what the last drag made. It is unset without pixels.
  std::optional<Series> series() const;
  std::optional<Handle> handle_at(const Series& series, QPointF point) const;
  QPointF rotation_handle(const QRectF& bounds, const QTransform& transform) const;
  QTransform transform_to(const Pointer& pointer) const;

  /// The edit that runs on another thread fills in its outcome, so it is not read while the
  /// document is busy.
  std::shared_ptr<Series> last_;
  std::optional<Series> dragged_;
  QTransform start_transform_;
  QPointF start_;
  std::optional<Handle> handle_;
  bool is_rotating_ = false;
};

}  // namespace overpaint

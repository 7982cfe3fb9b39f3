#pragma once

#include "layers/masks.h"
#include "widgets/canvas/composite_cache.h"
#include "widgets/canvas/tools/tool.h"
#include "widgets/canvas/viewport.h"

class QSinglePointEvent;

namespace overpaint {

struct ToolOptions {
  Brush brush;
  /// How far a colour may differ and still be filled or selected, in levels.
  int tolerance = 32;
  Combine combine = Combine::Replace;
  bool paints_inside_mask = false;

  /// Shift adds to the selection, and Ctrl or Alt subtracts from it.
  Combine combine_with(Qt::KeyboardModifiers keys) const;
  /// The mask that confines paint, if any does.
  std::optional<TiledImage> clip_for(const Artwork& artwork) const;
};

/// Shows the document's layers under its mask, and hands the mouse and the pen to a tool. Without
/// either, the arrow keys move the pointer, and drag while Shift is held.
class Canvas : public Viewport {
  Q_OBJECT

 public:
  explicit Canvas(Document& document);

  const Artwork& artwork() const { return document_.artwork(); }
  /// Without a tool, the left button pans.
  void set_tool(std::unique_ptr<Tool> tool);
  const ToolOptions& options() const { return options_; }
  void set_options(const ToolOptions& options);
  void pick_colour(QPointF point);
  bool is_pan_tool() const { return !tool_; }
  /// With a brush, the right button picks a colour.
  bool has_brush() const { return tool_ && tool_->brush_diameter() > 0; }

  /// Shows a control's hint over the picture, or alone if there is none. A null image removes it.
  void set_hint(const QImage& hint);
  const QImage& hint() const { return hint_; }
  /// Shows this in place of the layer with its id, until the document's next edit ends.
  void set_dragged_layer(const std::optional<Layer>& layer);
  /// Outlines the part of the picture that the model will see, unless that is all of it.
  void set_seen_area(const QRect& area);
  /// Shows a running job's preview in an area. A null image removes it.
  void set_preview(const QImage& preview, const QRect& area);
  const QImage& preview() const { return preview_; }
  /// Shows a result over the layers. Blank pixels remove it.
  void set_staged(const TiledImage& pixels, const QRect& area);
  const TiledImage& staged() const { return staged_; }
  /// Shows a wipe between the layers and the staged result.
  void set_comparing(bool comparing);

  /// Writes a label at the top left corner of an area of the canvas.
  void draw_tag(QPainter& painter, const QRect& area, const QString& text) const;

 Q_SIGNALS:
  void crop_requested(const QRect& frame);
  void colour_picked(const QColor& colour);
  /// `place` has no size for a click.
  void object_requested(const QRectF& place, overpaint::Combine how);

 protected:
  bool left_button_pans() const override { return !tool_ && !is_dragging_wipe_; }
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void tabletEvent(QTabletEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void keyReleaseEvent(QKeyEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;

 private:
  void follow_document();
  void update_picture_area(bool keeps_view);
  /// The picture's frame, or that of a reference that is being drawn on.
  QRect shown_frame() const;
  bool shows_staged() const {
    return !staged_.is_blank() && preview_.isNull() && !document_.is_in_stroke();
  }
  std::optional<int> wipe_edge() const;
  void draw_layers(QPainter& painter, const QRect& exposed);
  void draw_results(QPainter& painter, const QRect& exposed) const;
  void draw_hint(QPainter& painter) const;
  void draw_frames(QPainter& painter) const;

  Pointer pointer_of(const QSinglePointEvent& event) const;
  void press_tool(const Pointer& pointer);
  void move_pointer(const std::optional<Pointer>& pointer);
  void release_tool();
  QRectF brush_outline() const;

  Document& document_;
  std::unique_ptr<Tool> tool_;
  ToolOptions options_;
  /// The latest sample; unset while the pointer is elsewhere.
  std::optional<Pointer> pointer_;
  bool is_pressed_ = false;
  bool is_pen_down_ = false;

  CompositeCache cache_;
  QRect frame_;
  std::optional<Layer> dragged_;
  QImage hint_;
  QRect seen_area_;
  QImage preview_;
  QRect preview_area_;
  TiledImage staged_;
  QRect staged_area_;
  bool is_comparing_ = false;
  bool is_dragging_wipe_ = false;
  /// The share of the staged result's width in which the layers show.
  double wipe_ = 0.5;
};

}  // namespace overpaint

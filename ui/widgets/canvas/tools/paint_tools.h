#pragma once

#include "widgets/canvas/tools/tool.h"

namespace overpaint {

class BrushTool : public Tool {
 public:
  /// The colour brush and its eraser work on the current layer, and the others on the mask.
  enum class Kind : uint8_t { Colour, Eraser, Mask, MaskEraser };

  BrushTool(Canvas& canvas, Document& document, Kind kind) : Tool(canvas, document), kind_(kind) {}

  void press(const Pointer& pointer) override;
  void drag(const Pointer& pointer) override { document_.extend_stroke(pointer); }
  void release(const Pointer&) override { document_.end_stroke(); }
  double brush_diameter() const override;

 private:
  Kind kind_;
};

/// Paints the area of similar colour under the pointer on the current layer.
class FillTool : public Tool {
 public:
  using Tool::Tool;

  void press(const Pointer& pointer) override;
};

class PickerTool : public Tool {
 public:
  using Tool::Tool;

  void press(const Pointer& pointer) override;
  void drag(const Pointer& pointer) override { press(pointer); }
};

}  // namespace overpaint

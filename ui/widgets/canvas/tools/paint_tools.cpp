#include "widgets/canvas/tools/paint_tools.h"

#include "layers/masks.h"
#include "widgets/canvas/canvas.h"

namespace overpaint {

void BrushTool::press(const Pointer& pointer) {
  const ToolOptions& options = canvas_.options();
  const bool is_on_mask = kind_ == Kind::Mask || kind_ == Kind::MaskEraser;
  Brush brush = options.brush;
  brush.paint.erases = kind_ == Kind::Eraser || kind_ == Kind::MaskEraser || pointer.is_eraser;
  if (is_on_mask) brush.paint.opacity = 1;
  if (!is_on_mask) brush.clip = options.clip_for(artwork());
  const QString label = brush.paint.erases ? QObject::tr("erasing")
                        : is_on_mask       ? QObject::tr("masking")
                                           : QObject::tr("the stroke");
  document_.begin_stroke(label, is_on_mask ? artwork().selection_id() : artwork().current, brush,
                         pointer);
}

double BrushTool::brush_diameter() const { return canvas_.options().brush.diameter; }

void FillTool::press(const Pointer& pointer) {
  document_.change_slowly(
      QObject::tr("filling"),
      [options = canvas_.options(), start = pixel_at(pointer.point)](const Artwork& filled) {
        TiledImage coverage = filled.similar_to(start, options.tolerance);
        if (const auto clip = options.clip_for(filled)) coverage = masked_part(coverage, *clip);
        return filled.with_paint(coverage, options.brush.paint);
      });
}

void PickerTool::press(const Pointer& pointer) { canvas_.pick_colour(pointer.point); }

}  // namespace overpaint

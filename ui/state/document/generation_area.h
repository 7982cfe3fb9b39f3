// Turns a part of the canvas into a request, and its result back into a layer.
#pragma once

#include "state/document/artwork.h"
#include "state/gallery/gallery_entry.h"

namespace overpaint {

/// The part of the canvas that a request was made from.
struct Placement {
  /// It is empty if the canvas was.
  QRect area;
  bool is_box = false;
  /// The part of the area that the model sees, and so its previews show.
  QRect seen = {};
};

/// Returns the request with the visible layers and the mask, within the box if there is one. What
/// is empty in a box is filled from its surroundings and masked. It is slow.
Request with_canvas(Request request, const Artwork& artwork);
/// True if the box holds no paint at all, so that the prompt alone is painted there.
bool is_box_empty(const Artwork& artwork);
/// The size to paint a box at: its own, or more if the model was trained on a larger area.
Size size_for_box(const QRect& box, int native_side, int step);

/// The artwork with what the mask marks filled from its surroundings. It is slow.
Artwork with_masked_part_filled(const Artwork& artwork);

Placement placement_of(const Artwork& artwork, const Request& request, int native_side);

/// The size at which the engine will paint the artwork if the request sets none.
Size automatic_size_for(const Artwork& artwork, const Request& request, int native_side, int step);

/// Where a result of that size belongs. It is unset for a result that has more detail than the
/// canvas can hold, such as an enlargement.
std::optional<QRect> place_of(QSize size, const Request& request, const Placement& placement);
/// A layer with only the pixels that the result changed, and with its settings. It is slow.
Layer layer_of(const GeneratedPicture& result, const QRect& place);
/// Puts such a layer on top, and extends the frame to hold it.
Artwork with_result(Artwork artwork, Layer layer, const QRect& place, bool clears_mask);

}  // namespace overpaint

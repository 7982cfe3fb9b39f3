// Where a masked part of a large picture is repainted. The engine crops to this region, and the
// studio shows its previews there.
#pragma once

#include "media/framing.h"

namespace overpaint {

/// The size at which a model paints a masked part unless the user sets one: the model's own area,
/// in about the shape of the part with its padding.
Size size_for_masked_part(Region marked, int padding, Size picture, int native_side);

/// What the model sees when it paints the masked part at the size `painted`.
Region region_around(Region marked, int padding, Size picture, Size painted);

}  // namespace overpaint

#pragma once

#include <QString>

#include "state/gallery/gallery_entry.h"

namespace overpaint {

/// One line with a result's seed, steps, guidance, strength and prompt.
QString result_summary(const GalleryEntry& entry);

/// All of a result's settings under their titles, as HTML. The prompt, the model, the seed and the
/// steps come first.
QString result_details(const GalleryEntry& entry);

}  // namespace overpaint

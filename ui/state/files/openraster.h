// OpenRaster (.ora), the layered format of Krita, MyPaint and GIMP.
#pragma once

#include "base/files.h"
#include "state/document/artwork.h"

namespace overpaint {

/// `notices` gets a sentence on each thing that is shown otherwise than in the program that wrote
/// it. Throws InputError.
Artwork read_openraster(const fs::path& path, QStringList& notices);

/// Writes the frame, and the layers with all that they have outside it. Throws Error.
void write_openraster(const fs::path& path, const Artwork& artwork);

}  // namespace overpaint

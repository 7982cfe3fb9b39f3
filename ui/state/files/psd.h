#pragma once

#include "base/files.h"
#include "state/document/artwork.h"

namespace overpaint {

/// Writes Photoshop's format, with layers and groups. Returns a sentence on each thing that a PSD
/// cannot hold. Throws Error.
QStringList write_psd(const fs::path& path, const Artwork& artwork);

}  // namespace overpaint

#pragma once

#include "weights/source.h"

namespace overpaint {

/// Opens a GGUF file of version 2 or 3. Its text values become the metadata, and its tensors are
/// decoded as they are read. Throws InputError.
WeightSource open_gguf(const fs::path& path);

}  // namespace overpaint

#pragma once

#include "weights/source.h"

namespace overpaint {

/// Opens a safetensors or PyTorch file, telling the format from its content. Quantised weights are
/// read with their scales applied. Throws InputError.
WeightSource open_weights_file(const fs::path& path);

/// True if the path has an extension that weight files use, such as ".safetensors" or ".ckpt".
bool has_weights_extension(const fs::path& path);

}  // namespace overpaint

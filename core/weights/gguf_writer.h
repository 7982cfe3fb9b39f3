#pragma once

#include <optional>

#include "weights/ggml_types.h"
#include "weights/source.h"

namespace overpaint {

/// The format that a tensor gets in a file that is quantised to `wanted`. Returns nothing for one
/// that stays wide: a small layer, or one whose error would reach every token or pixel.
std::optional<BlockFormat> quantised_format(const std::string& name, const Sizes& shape,
                                            BlockFormat wanted);

/// The type that `save_gguf` gives a tensor.
const GgmlType& saved_ggml_type(const std::string& name, const StoredTensor& tensor,
                                BlockFormat wanted);

/// Quantises the tensors one at a time, and saves them under their names, atomically. `progress`
/// gets the number of values that are done, and may throw to cancel.
void save_gguf(const fs::path& path, const WeightSource& source, BlockFormat wanted,
               const std::function<void(int64_t)>& progress);

}  // namespace overpaint

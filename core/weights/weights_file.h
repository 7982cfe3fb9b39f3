#pragma once

#include <memory>

#include "weights/source.h"

namespace overpaint {

/// Opens a safetensors, GGUF or PyTorch file, telling the format from its content. Quantised
/// weights are read with their scales applied. Throws InputError.
WeightSource open_weights_file(const fs::path& path);

/// True if the path has an extension that weight files use, such as ".safetensors" or ".ckpt".
bool has_weights_extension(const fs::path& path);

class ReadOnlyFile;

/// Throws InputError for a file of weights that has fewer than `expected` bytes.
[[noreturn]] void throw_truncated(const ReadOnlyFile& file, int64_t expected);

/// A function that maps those bytes of a file into memory, as a tensor that must not be written.
std::function<at::Tensor()> mapping_of(std::shared_ptr<const ReadOnlyFile> file, int64_t start,
                                       int64_t bytes);

}  // namespace overpaint

#pragma once

#include "base/files.h"
#include "weights/source.h"

namespace overpaint {

/// Reads and checks the header, and keeps the file open for the tensors. Throws InputError.
WeightSource open_safetensors(const fs::path& path);

/// Reads the tensors one at a time, and saves each in its `type`, atomically.
void save_safetensors(const fs::path& path, const std::map<std::string, StoredTensor>& tensors);
/// Writes the same bytes as `save_safetensors`, but to a sink.
void write_safetensors(const ByteSink& write, const std::map<std::string, StoredTensor>& tensors);

/// Saves the tensors in fp32.
void save_safetensors(const fs::path& path, const std::map<std::string, at::Tensor>& tensors);

}  // namespace overpaint

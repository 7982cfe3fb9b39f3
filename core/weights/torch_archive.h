#pragma once

#include "weights/source.h"

namespace overpaint {

/// Opens a file from torch.save: a zip of a pickle and its storages. Throws InputError.
WeightSource open_torch_archive(const fs::path& path);

}  // namespace overpaint

#pragma once

#include "weights/source.h"

namespace overpaint {

/// Lists the tensors of what torch.save wrote: a zip of a pickle and its storages.
/// Throws InputError.
WeightSource open_torch_archive(const fs::path& path);

}  // namespace overpaint

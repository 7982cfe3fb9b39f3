// Opens the two formats that torch.save has written. Both functions throw InputError.
#pragma once

#include "weights/source.h"

namespace overpaint {

/// Opens a zip of a pickle and its storages.
WeightSource open_torch_archive(const fs::path& path);

/// Opens the format from before PyTorch 1.6: five pickles, and then the bytes of each storage.
WeightSource open_torch_legacy(const fs::path& path);
/// True if `head`, the start of a file, shows that older format.
bool is_torch_legacy(std::string_view head);

}  // namespace overpaint

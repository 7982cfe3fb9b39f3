// What torch.save wrote before PyTorch 1.6: five pickles, and then the bytes of each storage.
#pragma once

#include "weights/source.h"

namespace overpaint {

/// True if `head`, the start of a file, shows this format.
bool is_torch_legacy(std::string_view head);

/// Opens a file of this format. Throws InputError.
WeightSource open_torch_legacy(const fs::path& path);

}  // namespace overpaint

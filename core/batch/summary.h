#pragma once

#include "batch/batch.h"

namespace overpaint {

/// By the item's index.
using Failures = std::map<int64_t, std::string>;

/// Writes the manifest and, for a sweep, the comparison grid, which needs a QGuiApplication for its
/// labels. Gives {"manifest", "grid", "outputs"}; the last are the finished ones, in order.
Json write_summary(const Batch& batch, const Failures& failures);

}  // namespace overpaint

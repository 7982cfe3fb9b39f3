#pragma once

#include "batch/batch.h"

namespace overpaint {

/// Error messages, by the item's index.
using Failures = std::map<int64_t, std::string>;

struct SummaryOptions {
  /// Fills in BatchItem::weights.
  std::function<void(BatchItem&)> add_weights = [](BatchItem&) {};
  /// Allows pictures that are neither done nor failed, and lists them as waiting.
  bool allows_waiting = false;
};

/// Writes the manifest and, for a sweep, the comparison grid, which needs a QGuiApplication for its
/// labels. Returns {"manifest", "grid", "outputs"}, with the finished outputs in order. After
/// writing, throws Error if a picture is missing that has not failed.
Json write_summary(const Batch& batch, const Failures& failures,
                   const SummaryOptions& options = {});

/// Explains why a picture that was saved no longer counts as done.
std::string missing_reason(const BatchItem& item);

}  // namespace overpaint

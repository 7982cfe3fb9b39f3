// Chooses the output path of each picture of a batch. A finished picture keeps its path, even when
// new inputs or values have changed its index.
#pragma once

#include "batch/record.h"

namespace overpaint {

/// A file in the batch's folder that could be one of its outputs.
struct EarlierOutput {
  /// The path of the PNG, even if only the .json is saved.
  fs::path path;
  /// Empty for a file that no batch made. Of its settings, only the prompt and the seeds are kept.
  OutputRecord record;
};

/// Returns the files sorted by path.
std::vector<EarlierOutput> find_earlier_outputs(const Batch& batch);

/// Guesses the first seed of the run that made those outputs, for a batch that sets no seed.
std::vector<uint64_t> first_seeds_of(const std::vector<EarlierOutput>& earlier);

struct Placement {
  /// The outputs that do not have their default path, by index.
  std::map<int64_t, fs::path> outputs;
  /// True if any of the earlier outputs is one of this batch's pictures.
  bool found_any = false;
};

/// The result does not change as the batch makes its pictures, so shards that start at different
/// times agree. Throws InputError if two pictures would have the same name.
Placement place_outputs(const Batch& batch, const std::vector<EarlierOutput>& earlier);

}  // namespace overpaint

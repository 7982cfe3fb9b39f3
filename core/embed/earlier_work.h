// Decides whether an embedding job may replace the files that an earlier job wrote.
#pragma once

#include "embed/plan.h"

namespace overpaint {

/// Counts how the existing files differ from what this job would write in their place.
struct EarlierWork {
  /// Compares one stale file. `unread` are its items whose captions could not be read.
  static EarlierWork in(const EmbeddingPlan& plan, const CacheFile& file,
                        const std::vector<CaptionItem>& unread);

  void add(const EarlierWork& other);

  /// Returns why the job needs `overwrite`, or "" if it does not. `is_trial` is true if the
  /// request's `limit` cut the input short.
  std::string conflict(const EmbeddingPlan& plan, bool is_trial) const;

  /// Files that were made with another model or other settings.
  int64_t files_of_other_recipe = 0;
  /// Existing captions that this job has too.
  int64_t shared_captions = 0;
  /// Existing captions that came from another input, and that this job does not have.
  int64_t lost_from_other_input = 0;
  /// Shard rows that this job would remove, and how many of those came from another input.
  int64_t dropped = 0;
  int64_t dropped_from_other_input = 0;
  /// Dropped rows whose items are still in the input, but whose captions could not be read.
  int64_t dropped_as_unread = 0;
  /// Numbered files from version 0.1, whose stamps do not name their input.
  int64_t of_unknown_input = 0;
  /// Rows that this job would add to a shard.
  int64_t added = 0;
  /// Existing shards that are numbered above this job's last.
  std::vector<fs::path> later_shards;
};

}  // namespace overpaint

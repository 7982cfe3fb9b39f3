#pragma once

#include "batch/batch.h"
#include "batch/shard.h"
#include "jobs/workshop.h"

namespace overpaint {

/// Checks each picture of the shard that is not done against its model and its files, and writes
/// nothing. The time is scaled from two steps of each model. Gives {"pictures", "done", "seconds",
/// "bytes", "problems"}.
Json dry_run(Workshop& workshop, const Batch& batch, Shard shard, Observer& observer);

}  // namespace overpaint

#pragma once

#include "base/json.h"
#include "batch/batch.h"
#include "batch/shard.h"
#include "jobs/engine_state.h"

namespace overpaint {

/// Checks each picture of the shard that is not done against its model and its files, and writes
/// nothing. The time is scaled from two steps of each model. Gives {"pictures", "done", "seconds",
/// "bytes", "problems"}.
Json dry_run(EngineState& engine, const Batch& batch, Shard shard, Observer& observer);

}  // namespace overpaint

#pragma once

#include "base/json.h"
#include "batch/batch.h"
#include "batch/shard.h"
#include "jobs/engine_state.h"

namespace overpaint {

/// Validates each unfinished picture of the shard, and writes nothing. The time is extrapolated
/// from two steps of each model. Returns {"pictures", "done", "seconds", "bytes", "problems"}.
Json dry_run(EngineState& engine, const Batch& batch, Shard shard, Observer& observer);

}  // namespace overpaint

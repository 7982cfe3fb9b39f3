#pragma once

#include "jobs/engine_state.h"
#include "settings/job_requests.h"

namespace overpaint {

/// Finds and saves the fastest kernel for each dispatch (an op with one shape) that has no current
/// record, the costliest first. With `check` it neither searches nor writes.
reply::Tuning tune(EngineState& engine, TuneRequest request, Observer& observer);

}  // namespace overpaint

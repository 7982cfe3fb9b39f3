#pragma once

#include "jobs/engine_state.h"
#include "settings/job_requests.h"

namespace overpaint {

/// Finds the fastest kernel for each of the model's dispatches that has no fresh record, the
/// heaviest first, and saves each as it is found. With `check` it searches and writes nothing.
reply::Tuning tune(EngineState& engine, TuneRequest request, Observer& observer);

}  // namespace overpaint

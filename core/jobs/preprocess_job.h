#pragma once

#include "jobs/engine_state.h"
#include "settings/job_requests.h"

namespace overpaint {

/// The hint that a control with that preprocessor would see, at the picture's size or the
/// request's.
reply::Hint make_hint(EngineState& engine, const PreprocessRequest& request, Observer& observer);

}  // namespace overpaint

#pragma once

#include "jobs/engine_state.h"
#include "settings/job_requests.h"

namespace overpaint {

/// The mask of the object that the request's points and box show. Without either, the picture is
/// only encoded, so that later requests for it are answered at once.
reply::Selection select_object(EngineState& engine, const SelectRequest& request,
                               Observer& observer);

}  // namespace overpaint

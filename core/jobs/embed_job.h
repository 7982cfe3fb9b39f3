#pragma once

#include "jobs/engine_state.h"
#include "settings/job_requests.h"

namespace overpaint {

/// Surveys the request's input and, unless it only asks for a check, encodes what is not done yet.
/// docs/embeddings.md describes the report. A bad item is listed in it, and is no error. A job
/// that would destroy finished work throws InputError, and a check gives that as its `conflict`.
reply::Embedding embed(EngineState& engine, EmbedRequest request, Observer& observer);

}  // namespace overpaint

#pragma once

#include "jobs/engine_state.h"
#include "protocol/message.h"

namespace overpaint {

/// Which of the engine's threads runs a job. Only Model jobs may use the EngineState.
enum class JobThread : uint8_t { Model, Library, Main };

JobThread thread_of(const Message& job);

/// Runs the job that a message asks for, and returns the message that ends it.
Message run_job(const Message& job, EngineState& engine, Observer& observer);

}  // namespace overpaint

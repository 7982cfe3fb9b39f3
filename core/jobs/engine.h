#pragma once

#include "settings/request.h"

namespace overpaint {

/// Serves the protocol on standard input and output until the input closes. This thread answers
/// cancel, status and read_prompts, and sends heartbeats. Jobs that use a model run in order on one
/// other thread, and those about the library on a third. `defaults` are for settings that a job
/// leaves unset.
void serve_engine(const Request& defaults);

}  // namespace overpaint

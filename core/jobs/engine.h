#pragma once

namespace overpaint {

/// Serves the protocol on standard input and output until the input closes. This thread answers
/// cancel and status and sends heartbeats; jobs run in order on one other.
void serve_engine();

}  // namespace overpaint

#pragma once

#include "protocol/observer.h"
#include "settings/job_requests.h"

namespace overpaint {

/// Writes a GGUF from the request's model, if that is a file, or else from the files of one of its
/// components. The tensors keep their names, so that other programs read them as they did before.
reply::Quantisation quantize(const QuantizeRequest& request, Observer& observer);

}  // namespace overpaint

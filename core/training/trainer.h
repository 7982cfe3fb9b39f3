#pragma once

#include "protocol/observer.h"
#include "protocol/replies.h"
#include "settings/job_requests.h"

namespace overpaint {

/// Trains an adapter on the pairs that the request's input holds or, if the request names a VAE, on
/// pairs that it first makes of the input's pictures. When it is cancelled it saves a checkpoint.
/// A request with `check` writes nothing, and returns only a forecast.
reply::Training train_adapter(const TrainRequest& request, Observer& observer);

}  // namespace overpaint

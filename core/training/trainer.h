#pragma once

#include "base/json.h"
#include "protocol/observer.h"
#include "settings/job_requests.h"

namespace overpaint {

/// Trains an adapter on the pairs that the request's input holds or, if the request names a VAE, on
/// pairs that it first makes of the input's pictures. When it is cancelled it saves a checkpoint.
/// A request to check writes nothing, and gives the `steps` and how many are `done`.
Json train_adapter(const TrainRequest& request, Observer& observer);

}  // namespace overpaint

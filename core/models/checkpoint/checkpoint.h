#pragma once

#include "models/model.h"

namespace overpaint {

/// Opens a model that is one file. The request's family and prediction, if set, are not detected.
Model read_checkpoint(const fs::path& path, const Request& request, Observer& observer);

}  // namespace overpaint

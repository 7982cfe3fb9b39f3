#pragma once

#include "models/model.h"

namespace overpaint {

/// Saves the model as a diffusers folder, which appears only once it is whole. The request's
/// sampler and schedule become its scheduler. Without a dtype each tensor keeps its own.
void export_model(const Model& model, const Request& request, const fs::path& folder,
                  Observer& observer);

}  // namespace overpaint

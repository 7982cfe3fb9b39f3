// The files that every family's diffusers folders have.
#pragma once

#include "models/model.h"
#include "models/model_files.h"

namespace overpaint {

/// The newest "version" of a folder's overpaint.json that can be read.
constexpr int kModelCardVersion = 1;

/// Opens one network's weights, in any variant or shards. `folder` is empty or ends with a slash.
WeightSource read_weights(ModelFiles& files, const std::string& folder,
                          bool is_text_encoder = false);

/// Reads overpaint.json, in which a model may describe itself and recommend settings.
void read_model_card(ModelFiles& files, Model& model);

}  // namespace overpaint

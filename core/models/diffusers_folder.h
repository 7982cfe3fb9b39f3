#pragma once

#include "models/model.h"
#include "models/model_files.h"

namespace overpaint {

/// The newest "version" of a folder's overpaint.json that can be read.
constexpr int kModelCardVersion = 1;

/// One network's weights, in whichever variant or shards they are. `folder` ends with a slash, or
/// is empty.
WeightSource read_weights(ModelFiles& files, const std::string& folder,
                          bool is_text_encoder = false);

/// Reads the configs alone, and does not ask whether we run such a model.
Architecture read_architecture(ModelFiles& files);

/// The small files are read first, so that a model which we cannot run costs no large download.
Model read_diffusers_folder(ModelFiles& files);

}  // namespace overpaint

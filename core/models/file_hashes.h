// The hashes that a picture records of its model's files, computed as A1111 computes them.
#pragma once

#include "media/parameters.h"
#include "models/model.h"
#include "text/prompt.h"

namespace overpaint {

/// `model` has its LoRAs applied: those of `request`, and `tagged` from the prompt. Each file's
/// hash is cached on disk. If a file cannot be hashed, a notice is sent and no hashes are returned.
ResourceHashes resource_hashes(const Model& model, const Request& request,
                               const std::vector<LoraChoice>& tagged, Observer& observer);

}  // namespace overpaint

// index.json, which lists the safetensors shards of a finished job and their keys.
#pragma once

#include "embed/survey.h"

namespace overpaint {

/// Throws InputError if another tool's index.json is there, unless the request sets `overwrite`.
void refuse_foreign_index(const EmbeddingPlan& plan);

/// Writes the index of every shard that the survey did not skip, and returns its path.
fs::path write_shard_index(const EmbeddingPlan& plan, const Survey& survey);

void remove_shard_index(const EmbeddingPlan& plan);

}  // namespace overpaint

#pragma once

#include "embed/survey.h"
#include "pipelines/loaded_model.h"

namespace overpaint {

/// Makes the files that the survey found pending. One thread reads captions, this one encodes them
/// and a third writes. Gives {"written", "encoded", "seconds"}: files, chunks, and the time taken.
Json assemble_files(const EmbeddingPlan& plan, const Survey& survey, const LoadedModel& model,
                    Problems& problems, const Work& work);

/// Lists the safetensors shards and their keys in index.json, and gives its path.
fs::path write_shard_index(const EmbeddingPlan& plan);

}  // namespace overpaint

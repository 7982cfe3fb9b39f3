#pragma once

#include "base/job_lock.h"
#include "embed/survey.h"
#include "pipelines/loaded_model.h"

namespace overpaint {

/// Writes the files that the survey found pending. One thread reads captions, the caller's encodes
/// them and a third writes. Throws Error unless every file then exists or is listed as a problem.
reply::Embedding::Work assemble_files(const EmbeddingPlan& plan, const Survey& survey,
                                      const LoadedModel& model, const JobLock& lock,
                                      Problems& problems, const JobContext& job);

}  // namespace overpaint

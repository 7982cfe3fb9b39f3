#pragma once

#include "base/job_lock.h"
#include "embed/survey.h"
#include "pipelines/loaded_model.h"

namespace overpaint {

/// Makes the files that the survey found pending. One thread reads captions, this one encodes them
/// and a third writes. Gives {"written", "encoded", "seconds"}: files, chunks, and the time taken.
/// It throws Error unless every file of the job is then in place, or listed as a problem.
Json assemble_files(const EmbeddingPlan& plan, const Survey& survey, const LoadedModel& model,
                    const JobLock& lock, Problems& problems, const JobContext& job);

}  // namespace overpaint

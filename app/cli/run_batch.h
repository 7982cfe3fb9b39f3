#pragma once

#include "batch/batch.h"
#include "cli/commands.h"

namespace overpaint {

/// The file in which a batch that was sent to Slurm is kept for its tasks.
constexpr const char* kFrozenBatch = "frozen.batch";

/// Makes the batch's pictures, checks them, tries them in a dry run or sends them to Slurm, as the
/// arguments and the job's settings say.
void run_batch(const Batch& batch, BatchRequest job, const Arguments& arguments, Console& console);

}  // namespace overpaint

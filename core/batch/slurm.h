#pragma once

#include "base/files.h"
#include "base/json.h"
#include "settings/request.h"

namespace overpaint {

struct SlurmJob {
  /// The folder for the scripts and logs.
  fs::path folder;
  int parts = 1;
  /// Overpaint's arguments for each task of the array; --shard is added to them.
  Texts work;
  /// Overpaint's arguments for the final check, which runs after all tasks end or fail.
  Texts check;
  /// The final check gets these too, except for the options that request resources.
  Texts sbatch_options;
};

/// Makes a new folder under `parent`.
fs::path make_slurm_folder(const fs::path& parent);

/// Returns {"folder", "array", "check"}. The last two are Slurm's job ids.
Json submit_to_slurm(const SlurmJob& job);

}  // namespace overpaint

#include "batch/slurm.h"

#include <QDateTime>
#include <QProcess>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/system.h"

namespace overpaint {
namespace {

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

std::string script_for(const std::string& directives, const Texts& arguments,
                       const std::string& shard) {
  std::string script = str("#!/bin/sh\n", directives, "cd ", shell_word(fs::current_path()),
                           " || exit\nexec ", shell_word(executable_path()));
  for (const std::string& argument : arguments) script += " \\\n  " + shell_word(argument);
  return script + " \\\n  --shard " + shard + "\n";
}

std::string run_sbatch(const fs::path& folder, const Texts& options, const Texts& own) {
  QStringList arguments{"--parsable"};
  for (const Texts& words : {options, own}) {
    for (const std::string& word : words) arguments.append(QString::fromStdString(word));
  }
  QProcess sbatch;
  sbatch.setWorkingDirectory(QString::fromStdString(folder));
  sbatch.start("sbatch", arguments);
  if (!sbatch.waitForFinished(-1))
    throw Error("Slurm's sbatch cannot be started: ", sbatch.errorString().toStdString(), ".");
  if (sbatch.exitCode() != 0)
    throw Error("Slurm refused ", folder / own.back(), ": ",
                sbatch.readAllStandardError().simplified().toStdString(), ".");
  return sbatch.readAllStandardOutput().trimmed().split(';').front().toStdString();
}

}  // namespace

fs::path make_slurm_folder(const fs::path& parent) {
  const fs::path folder = fs::absolute(
      parent / str("slurm-",
                   QDateTime::currentDateTime().toString("yyyyMMdd-HHmmss-").toStdString(),
                   process_id()));
  make_folder(folder);
  return folder.lexically_normal();
}

Json submit_to_slurm(const SlurmJob& job) {
  // The number of parts is written out, since Slurm's own count is 1 when a task is resubmitted.
  write_file(job.folder / "array.sh",
             script_for(str("#SBATCH --job-name=overpaint\n#SBATCH --array=0-", job.parts - 1,
                            "\n#SBATCH --output=part-%a.log\n#SBATCH --open-mode=append\n"),
                        job.work, str("\"$SLURM_ARRAY_TASK_ID/", job.parts, "\"")));
  write_file(job.folder / "check.sh",
             script_for("#SBATCH --job-name=overpaint-check\n#SBATCH --output=check.log\n",
                        job.check, "0/1"));
  const std::string array = run_sbatch(job.folder, job.sbatch_options, {"array.sh"});
  const std::string check =
      run_sbatch(job.folder, job.sbatch_options, {"--dependency=afterany:" + array, "check.sh"});
  return {{"folder", job.folder.string()}, {"array", array}, {"check", check}};
}

}  // namespace overpaint

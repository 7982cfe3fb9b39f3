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

/// True for an option of sbatch that sizes the array's tasks or names their files. The name comes
/// without dashes, and may be abbreviated as sbatch allows.
bool is_for_tasks_only(const std::string& name) {
  static const Texts beginnings{
      "array",   "batch",      "bb",           "constraint", "contiguous", "core",
      "cpu",     "dependency", "distribution", "error",      "exclusive",  "extra-node-info",
      "gpu",     "gres",       "hint",         "job-name",   "licenses",   "mem",
      "mincpus", "network",    "node",         "ntasks",     "output",     "prefer",
      "sockets", "spread-job", "switches",     "thread",     "tmp",        "tres"};
  return !name.empty() && std::ranges::any_of(beginnings, [&](const std::string& beginning) {
    return name.starts_with(beginning) || beginning.starts_with(name);
  });
}

/// The check needs one CPU and no GPU, so it keeps only options such as account and partition.
Texts options_for_check(const Texts& options) {
  constexpr std::string_view kShortOptionsForTasks = "aBcCdeFGJLmnNoSw";
  Texts kept;
  bool is_kept = true;
  for (const std::string& word : options) {
    // A word without a dash is the value of the option before it.
    if (word.starts_with("--")) {
      is_kept = !is_for_tasks_only(word.substr(2, word.find('=') - 2));
    } else if (word.starts_with('-')) {
      is_kept = !contains(kShortOptionsForTasks, word.substr(1, 1));
    }
    if (is_kept) kept.push_back(word);
  }
  return kept;
}

/// sbatch also takes its options from variables, such as SBATCH_GPUS.
QProcessEnvironment environment_for_check() {
  QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
  for (const QString& variable : environment.keys()) {
    std::string name = file_safe_name(variable.toStdString());
    if (remove_prefix(name, "sbatch-") && is_for_tasks_only(name)) environment.remove(variable);
  }
  return environment;
}

std::string run_sbatch(
    const fs::path& folder, const Texts& options, const Texts& own,
    const QProcessEnvironment& environment = QProcessEnvironment::systemEnvironment()) {
  QStringList arguments{"--parsable"};
  for (const Texts& words : {options, own}) {
    for (const std::string& word : words) arguments.append(QString::fromStdString(word));
  }
  QProcess sbatch;
  sbatch.setWorkingDirectory(QString::fromStdString(folder));
  sbatch.setProcessEnvironment(environment);
  sbatch.start("sbatch", arguments);
  if (!sbatch.waitForFinished(-1))
    throw Error("Slurm's sbatch cannot be started: ", sbatch.errorString().toStdString(), ".");
  if (sbatch.exitCode() != 0)
    throw Error("Slurm refused ", folder / own.back(), ": ",
                sbatch.readAllStandardError().simplified().toStdString(), ".");
  return sbatch.readAllStandardOutput().trimmed().split(';').front().toStdString();
}

std::string submit_check(const SlurmJob& job, const std::string& array) {
  const Texts own{"--dependency=afterany:" + array, "check.sh"};
  try {
    return run_sbatch(job.folder, options_for_check(job.sbatch_options), own,
                      environment_for_check());
  } catch (const Error&) {
    // Some partitions take no job without a GPU, and some clusters none without a constraint.
    return run_sbatch(job.folder, job.sbatch_options, own);
  }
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
  const std::string check = submit_check(job, array);
  return {{"folder", job.folder.string()}, {"array", array}, {"check", check}};
}

}  // namespace overpaint

// What several commands print.
#include "cli/commands.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "jobs/doctor.h"

namespace overpaint {

void print_json(const Json& json) { std::cout << json_text(json) << '\n'; }

void say_why_on_cpu(const EngineSettings& settings, Console& console) {
  if (const std::string reason = settings.device ? "" : why_cpu(); !reason.empty())
    console.print(reason);
}

std::string shown(const Json& text) { return printable(bare_text(text)); }

void print_submission(const Json& submission, const Arguments& arguments, Console& console) {
  console.print(str("Submitted the array ", shown(submission["array"]), " and its check ",
                    shown(submission["check"]), ". Their scripts and logs are in ",
                    shown(submission["folder"]), "."));
  if (arguments.json) print_json({{"slurm", submission}});
}

std::string resubmission_advice(const Json& parts) {
  if (parts.empty()) return "";
  return str(" The unfinished parts are ", join(parts),
             "; under Slurm, sbatch --array=", join(parts, ","), " array.sh runs them again.");
}

}  // namespace overpaint

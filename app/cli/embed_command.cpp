#include <iostream>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "batch/slurm.h"
#include "cli/commands.h"
#include "cli/workers.h"
#include "embed/items.h"
#include "jobs/embed_job.h"

namespace overpaint {
namespace {

EmbedRequest as_check(EmbedRequest request) {
  request.check = true;
  request.device = "cpu";
  return request;
}

/// Refuses a wrong job before any worker starts.
void check_before_starting(Workshop& workshop, const EmbedRequest& request, Console& console) {
  if (embed(workshop, as_check(request), console).contains("conflict"))
    throw InputError("No worker is started, for the reason above.");
}

Texts embed_call(const EmbedRequest& request) {
  Texts words = flags_for(request);
  words.insert(words.begin(), "embed");
  return words;
}

void submit_embedding(EmbedRequest request, const Arguments& arguments, Console& console) {
  if (request.shard || arguments.all_devices)
    throw InputError("Under Slurm each task is given its own shard and card, so set neither.");
  Workshop workshop;
  check_before_starting(workshop, request, console);
  const fs::path folder = make_slurm_folder(request.output.value_or("."));
  request.input = freeze_items(request, folder);
  EmbedRequest check = as_check(request);
  check.verify = true;
  check.parts = arguments.slurm_parts;
  print_submission(submit_to_slurm({folder, arguments.slurm_parts, embed_call(request),
                                    embed_call(check), arguments.sbatch_options}),
                   arguments, console);
}

}  // namespace

void embed_command(const EmbedRequest& given, const Arguments& arguments, Console& console) {
  if (arguments.slurm_parts > 0) return submit_embedding(given, arguments, console);
  EmbedRequest request = given;
  take_launcher_variables(request.shard, request.device);
  Workshop workshop;
  if (arguments.all_devices) {
    request.device.reset();
    check_before_starting(workshop, request, console);
    run_on_every_card("embed", request, console);
    request = as_check(request);
    request.parts = 1;
  }
  say_why_on_cpu(request, console);
  Json report = embed(workshop, request, console);
  report["components"] = workshop.status()["components"];
  report["notices"] = console.notices();
  if (report.contains("written"))
    console.print(str("Wrote ", counted(report["written"], "file"), " in ",
                      duration_text(report["seconds"]), "."));
  if (report.contains("index")) console.print(str("The index is ", shown(report["index"]), "."));
  if (arguments.json) std::cout << json_text(report) << '\n';
  if (request.check == true && report["captions"]["pending"] > 0) {
    throw Error("Not done yet: ", counted(report["captions"]["pending"], "caption"), ".",
                request.parts > 1 ? resubmission_advice(report["unfinished_parts"]) : "");
  }
  if (report["problem_count"] > 0)
    throw Error("", counted(report["problem_count"], "item"),
                " could not be done, as listed above; the rest are.");
}

}  // namespace overpaint

#include <iostream>

#include "base/errors.h"
#include "batch/slurm.h"
#include "cli/commands.h"
#include "cli/workers.h"
#include "embed/items.h"
#include "jobs/embed_job.h"
#include "protocol/reply_json.h"

namespace overpaint {
namespace {

EmbedRequest as_check(EmbedRequest request) {
  request.check = true;
  request.device = "cpu";
  return request;
}

/// Refuses a wrong job before any worker starts.
void check_before_starting(EngineState& engine, const EmbedRequest& request, Console& console) {
  if (embed(engine, as_check(request), console).conflict)
    throw InputError("No worker is started, for the reason above.");
}

void submit_embedding(EmbedRequest request, const Arguments& arguments, Console& console) {
  if (request.shard || arguments.all_devices)
    throw InputError("Under Slurm each task is given its own shard and card, so set neither.");
  EngineState engine;
  check_before_starting(engine, request, console);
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
  EngineState engine;
  if (arguments.all_devices) {
    request.device.reset();
    check_before_starting(engine, request, console);
    run_on_every_card(request, console);
    request = as_check(request);
    request.parts = 1;
  }
  say_why_on_cpu(request, console);
  const reply::Embedding report = embed(engine, request, console);
  if (report.work) {
    console.print(str("Wrote ", counted(report.work->written, "file"), " in ",
                      duration_text(report.work->seconds), "."));
  }
  if (report.index) console.print(str("The index is ", *report.index, "."));
  if (arguments.json) {
    Json json = report;
    json.update({{"components", engine.status().components}, {"notices", console.notices()}});
    print_json(json);
  }
  if (request.check == true && report.captions.pending > 0) {
    throw Error("Not done yet: ", counted(report.captions.pending, "caption"), ".",
                request.parts > 1 ? resubmission_advice(report.unfinished_parts) : "");
  }
  if (report.problem_count > 0)
    throw Error("", counted(report.problem_count, "item"),
                " could not be done, as listed above; the rest are.");
}

}  // namespace overpaint

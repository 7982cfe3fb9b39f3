#include <iostream>

#include "base/errors.h"
#include "cli/commands.h"
#include "protocol/reply_json.h"
#include "training/pairs.h"
#include "training/trainer.h"

namespace overpaint {
namespace {

void conclude(Json report, const std::string& text, const Arguments& arguments, Console& console) {
  console.clear_progress();
  report["notices"] = console.notices();
  std::cout << (arguments.json ? json_text(report) : text) << '\n';
  if (const int problems = report.value("problem_count", 0); problems > 0)
    throw Error("", counted(problems, "picture"), " could not be read, as listed above.");
}

}  // namespace

void prepare_pairs_command(const PairsRequest& request, const Arguments& arguments,
                           Console& console) {
  say_why_on_cpu(request, console);
  const reply::Training::Pairs report = prepare_pairs(request, request.output.value(), console);
  conclude(report,
           str(counted(report.pairs, "pair"), ": ", report.encoded, " newly encoded, ",
               report.held_out, " held out."),
           arguments, console);
}

void train_adapter_command(const TrainRequest& request, const Arguments& arguments,
                           Console& console) {
  say_why_on_cpu(request, console);
  // Ctrl-C waits for the checkpoint.
  const auto saving = console.hold_off_exit();
  const reply::Training report = train_adapter(request, console);
  conclude(report,
           str("Saved ", printable(report.result.value().checkpoint), ", with a held-out loss of ",
               report.result.value().held_out_loss, "."),
           arguments, console);
}

}  // namespace overpaint

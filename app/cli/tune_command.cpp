#include <iomanip>
#include <iostream>

#include "base/strings.h"
#include "cli/commands.h"
#include "jobs/tune_job.h"
#include "protocol/reply_json.h"

namespace overpaint {
namespace {

/// A preset may list several sizes.
reply::Tuning tune_each_size(TuneRequest request, const Arguments& arguments, Console& console) {
  EngineState engine;
  if (arguments.compile.sizes.empty()) return tune(engine, request, console);
  reply::Tuning all;
  for (const Size size : arguments.compile.sizes) {
    request.size = size;
    const reply::Tuning one = tune(engine, request, console);
    std::ranges::copy(one.dispatches, std::back_inserter(all.dispatches));
    all.left += one.left;
    all.file = one.file;
  }
  return all;
}

}  // namespace

void tune_command(const TuneRequest& request, const Arguments& arguments, Console& console) {
  say_why_on_cpu(request, console);
  const reply::Tuning report = tune_each_size(request, arguments, console);
  console.clear_progress();
  if (arguments.json) {
    Json json = report;
    json["notices"] = console.notices();
    print_json(json);
    return;
  }
  const auto print = [](double before, double after, const std::string& what) {
    std::cout << str(std::fixed, std::setprecision(2), std::setw(10), 1000 * before, std::setw(10),
                     1000 * after, "  ", what, "\n");
  };
  std::cout << " ms before  ms after\n";
  double all_before = 0;
  double all_after = 0;
  for (const reply::Tuning::Dispatch& dispatch : report.dispatches) {
    const double before = dispatch.count * dispatch.seconds_before;
    const double after = dispatch.count * dispatch.seconds_after;
    print(before, after,
          str(dispatch.count, " of ", printable(dispatch.name), ": ", printable(dispatch.kernel)));
    all_before += before;
    all_after += after;
  }
  print(all_before, all_after, str("in all, kept in ", printable(report.file)));
  if (report.left > 0) std::cout << "Left for another run: " << report.left << ".\n";
}

}  // namespace overpaint

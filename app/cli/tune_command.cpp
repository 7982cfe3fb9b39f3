#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "cli/commands.h"
#include "jobs/tune_job.h"

namespace overpaint {
namespace {

/// A preset may list several sizes.
Json tune_each_size(TuneRequest request, const Arguments& arguments, Console& console) {
  Workshop workshop;
  if (arguments.compile.sizes.empty()) return tune(workshop, request, console);
  Json all = {{"dispatches", Json::array()}, {"left", 0}};
  for (const Size size : arguments.compile.sizes) {
    request.size = size;
    const Json one = tune(workshop, request, console);
    for (const Json& dispatch : one["dispatches"]) all["dispatches"].push_back(dispatch);
    all["left"] = all["left"].get<int>() + one["left"].get<int>();
    all["file"] = one["file"];
  }
  return all;
}

}  // namespace

void tune_command(const TuneRequest& request, const Arguments& arguments, Console& console) {
  say_why_on_cpu(request, console);
  Json report = tune_each_size(request, arguments, console);
  console.clear_progress();
  if (arguments.json) {
    report["notices"] = console.notices();
    std::cout << json_text(report) << '\n';
    return;
  }
  const auto print = [](double before, double after, const std::string& what) {
    std::cout << str(std::fixed, std::setprecision(2), std::setw(10), 1000 * before, std::setw(10),
                     1000 * after, "  ", what, "\n");
  };
  std::cout << " ms before  ms after\n";
  double all_before = 0;
  double all_after = 0;
  for (const Json& dispatch : report["dispatches"]) {
    const int count = dispatch["count"];
    const double before = count * dispatch["seconds_before"].get<double>();
    const double after = count * dispatch["seconds_after"].get<double>();
    print(before, after,
          str(count, " of ", shown(dispatch["name"]), ": ", shown(dispatch["kernel"])));
    all_before += before;
    all_after += after;
  }
  print(all_before, all_after, str("in all, kept in ", shown(report["file"])));
  if (report["left"] > 0) std::cout << "Left for another run: " << report["left"] << ".\n";
}

}  // namespace overpaint

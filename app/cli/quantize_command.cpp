#include "cli/commands.h"
#include "jobs/quantize_job.h"
#include "protocol/reply_json.h"

namespace overpaint {

void quantize_command(const QuantizeRequest& given, const Arguments& arguments, Console& console) {
  QuantizeRequest request = given;
  request.output = request.output.value_or(".");
  const reply::Quantisation report = quantize(request, console);
  console.clear_progress();
  if (arguments.json) {
    Json json = report;
    json["notices"] = console.notices();
    return print_json(json);
  }
  console.print(str(request.check == true ? "Would save " : "Saved ", fs::path(report.file), ". ",
                    report.text()));
}

}  // namespace overpaint

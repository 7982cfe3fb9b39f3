#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "cli/commands.h"

namespace overpaint {

void bench_command(const Request& request, const Arguments& arguments, Console& console) {
  if (!arguments.bench.tensors.empty()) check_writable(arguments.bench.tensors);
  say_why_on_cpu(request, console);
  const Json report = bench(request, arguments.bench, console);
  console.clear_progress();
  if (arguments.json) return print_json(report);
  const auto text = [&](const char* key) { return report[key].get<std::string>(); };
  std::cout << str(text("model"), " at ", text("size"), ", ", text("device"), ", ", text("dtype"),
                   report["eager"] ? ", eager, " : ", compiled, ", report["threads"], " threads\n",
                   std::fixed, std::setprecision(4), "load         ",
                   report["load_seconds"].get<double>(), " s\n",
                   report["step_batch"] > 1 ? "guided step  " : "step         ",
                   report["step"]["seconds"].get<double>(), " s\n", "VAE decode   ",
                   report["decode"]["seconds"].get<double>(), " s\n", "peak memory  ",
                   bytes_text(report["peak_host_memory"]), "\n");
}

}  // namespace overpaint

#include <iomanip>
#include <iostream>

#include "base/errors.h"
#include "cli/commands.h"
#include "protocol/reply_json.h"

namespace overpaint {
namespace {

std::string summary(const Json& graph) {
  const std::string inputs =
      graph["tokens"] > 0 ? str(", batch ", graph["batch"], ", ", graph["tokens"], " tokens") : "";
  return str(shown(graph["file"]), ": ", shown(graph["family"]), " ", shown(graph["network"]), ", ",
             graph["width"], "x", graph["height"], inputs, ", ", shown(graph["dtype"]));
}

std::string details(const Json& graph) {
  std::vector<std::string> kernels;
  for (const auto& [kernel, count] : graph["kernels"].items()) {
    kernels.push_back(str(count, " ", shown(kernel)));
  }
  return str("  architecture  ", shown(graph["architecture"]), "\n  compiled for  ",
             shown(graph["hardware"]), " by ", shown(graph["libraries"]),
             "\n  file          format ", graph["version"], ", ", bytes_text(graph["bytes"]),
             ", SHA-256 ", shown(graph["checksum"]), "\n  ops           ", graph["ops"], ", over ",
             graph["weights"], " named weights\n", "  kernels       ", join(kernels), "\n");
}

/// Prints all that can be read, and then fails if any cannot.
void print_files(const Arguments& arguments, bool in_detail) {
  const Json graphs = describe_graph_files(arguments.name);
  if (arguments.json) print_json({{"graphs", graphs}});
  Texts errors;
  for (const Json& graph : graphs) {
    if (graph.contains("error")) {
      errors.push_back(shown(graph["error"]));
    } else if (!arguments.json) {
      std::cout << summary(graph) << '\n' << (in_detail ? details(graph) : "");
    }
  }
  if (!errors.empty()) throw InputError("", join(errors, " "));
}

}  // namespace

void compile_graphs_command(const CompileRequest& request, const Arguments& arguments,
                            Console& console) {
  EngineState engine;
  CompileOptions options = arguments.compile;
  options.folder = arguments.output;
  if (options.folder.empty()) throw InputError("The output must be a folder, and is empty text.");
  const Json graphs = compile_graphs(engine, request, options, console).graphs;
  console.clear_progress();
  if (arguments.json) return print_json({{"graphs", graphs}, {"notices", console.notices()}});
  for (const Json& graph : graphs) {
    std::cout << str(summary(graph), ", ", shown(graph["origin"]), " in ", std::fixed,
                     std::setprecision(3), graph["seconds"].get<double>(), " s\n");
  }
}

void list_graphs_command(const Arguments& arguments, Console&) { print_files(arguments, false); }
void inspect_graphs_command(const Arguments& arguments, Console&) { print_files(arguments, true); }

}  // namespace overpaint

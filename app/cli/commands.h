// What each command does and prints, once its arguments have been read.
#pragma once

#include "cli/console.h"
#include "jobs/bench.h"
#include "jobs/graph_jobs.h"

namespace overpaint {

/// All that any command takes.
struct Arguments {
  Request request;
  BenchOptions bench;
  CompileOptions compile;
  std::string output;
  std::string name;
  std::vector<std::string> files;
  bool json = false;
};

using Command = void (*)(const Arguments&, Console&);

void generate_command(const Arguments& arguments, Console& console);
void bench_command(const Arguments& arguments, Console& console);
void info_command(const Arguments& arguments, Console& console);
void doctor_command(const Arguments& arguments, Console& console);

void list_models_command(const Arguments& arguments, Console& console);
void inspect_model_command(const Arguments& arguments, Console& console);
/// Fetches the named files of a hub repository or, with none named, all that a model needs.
void pull_command(const Arguments& arguments, Console& console);
void add_folder_command(const Arguments& arguments, Console& console);
void remove_folder_command(const Arguments& arguments, Console& console);
void export_command(const Arguments& arguments, Console& console);

void compile_graphs_command(const Arguments& arguments, Console& console);
void list_graphs_command(const Arguments& arguments, Console& console);
void inspect_graphs_command(const Arguments& arguments, Console& console);

/// "SD-Turbo, 2.6 GB, Stability AI Community License" for a catalogue's entry.
std::string offer_text(const Json& model);

/// A JSON string's own text, with control characters made harmless to a terminal.
std::string shown(const Json& text);

}  // namespace overpaint

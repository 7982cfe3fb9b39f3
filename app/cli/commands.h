// What each command does and prints, once its arguments have been read.
#pragma once

#include "cli/console.h"
#include "jobs/bench.h"
#include "jobs/graph_jobs.h"
#include "server/server_settings.h"
#include "settings/settings.h"

namespace overpaint {

/// The arguments that are not settings. A command that has settings also gets its request.
struct Arguments {
  BenchOptions bench;
  CompileOptions compile;
  server::ServerSettings server;
  std::string output;
  std::string name;
  std::vector<std::string> files;
  bool json = false;
  bool schema = false;
  bool dry_run = false;
  bool check_gpu = false;
  bool update = false;
  /// KEY=VALUE, for a preset.
  Texts overrides;
  bool all_devices = false;
  int slurm_parts = 0;
  Texts sbatch_options;
};

void generate_command(const Request& request, const Arguments& arguments, Console& console);
/// The work of `generate`, without its check for a prompt.
void make_pictures(const Request& request, const Arguments& arguments, Console& console);
void upscale_command(const UpscaleRequest& given, const Arguments& arguments, Console& console);
void preprocess_command(const PreprocessRequest& request, const Arguments& arguments,
                        Console& console);
void select_command(const SelectRequest& request, const Arguments& arguments, Console& console);
void vary_command(const VaryRequest& recipe, const Arguments& arguments, Console& console);
void enlarge_command(const EnlargeRequest& recipe, const Arguments& arguments, Console& console);
void prepare_pairs_command(const PairsRequest& request, const Arguments& arguments,
                           Console& console);
void train_adapter_command(const TrainRequest& request, const Arguments& arguments,
                           Console& console);
void bench_command(const Request& request, const Arguments& arguments, Console& console);
void info_command(const Arguments& arguments, Console& console);
void embed_command(const EmbedRequest& given, const Arguments& arguments, Console& console);
void run_command(const Arguments& arguments, Console& console);
void list_presets_command(const Arguments& arguments, Console& console);
void serve_command(const Request& given, const Arguments& arguments, Console& console);
void doctor_command(const Request& request, const Arguments& arguments, Console& console);

void list_models_command(const Arguments& arguments, Console& console);
void inspect_model_command(const Request& request, const Arguments& arguments, Console& console);
/// Fetches the named files of a hub repository or, with none named, all that a model needs.
void pull_command(const Arguments& arguments, Console& console);
void add_folder_command(const Arguments& arguments, Console& console);
void remove_folder_command(const Arguments& arguments, Console& console);
void export_command(const Request& request, const Arguments& arguments, Console& console);
void quantize_command(const QuantizeRequest& given, const Arguments& arguments, Console& console);

void tune_command(const TuneRequest& request, const Arguments& arguments, Console& console);
void compile_graphs_command(const CompileRequest& request, const Arguments& arguments,
                            Console& console);
void list_graphs_command(const Arguments& arguments, Console& console);
void inspect_graphs_command(const Arguments& arguments, Console& console);

/// Prints one line of JSON on standard output.
void print_json(const Json& json);
void say_why_on_cpu(const EngineSettings& settings, Console& console);
void print_submission(const Json& submission, const Arguments& arguments, Console& console);
/// A sentence, after a space, on how to run those parts again; empty if there are none.
std::string resubmission_advice(const Json& parts);

/// "SDXL 1.0, 6.9 GB, CreativeML OpenRAIL++-M" for a catalogue's entry.
std::string offer_text(const reply::Catalogue::Model& model);

/// A value's bare text, with control characters made harmless to a terminal.
std::string shown(const Json& text);

}  // namespace overpaint

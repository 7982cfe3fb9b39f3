#include <iostream>

#include "base/errors.h"
#include "batch/recipe_preset.h"
#include "cli/commands.h"
#include "cli/run_batch.h"
#include "jobs/embed_job.h"
#include "protocol/reply_json.h"
#include "training/trainer.h"

namespace overpaint {
namespace {

void run_embedding(const Preset& preset, const Arguments& arguments, Console& console) {
  auto request = std::get<EmbedRequest>(preset.request());
  if (!arguments.dry_run) return embed_command(request, arguments, console);
  request.check = true;
  request.parts.reset();
  EngineState engine;
  const reply::Embedding report = embed(engine, request, console);
  if (arguments.json) print_json(report);
}

/// The only axis that these presets may have is the size.
CompileOptions compile_options(const Preset& preset, const CompileRequest& request) {
  CompileOptions options = CompileOptions::of(request);
  for (const std::string& size : preset.axes.empty() ? Texts() : preset.axes.front().values)
    options.sizes.push_back(settings_from_json({{"size", size}}).size.value());
  return options;
}

void run_compilation(const Preset& preset, Arguments arguments, Console& console) {
  if (arguments.slurm_parts > 0)
    throw InputError("Compiling takes seconds, and is not sent to Slurm.");
  const auto request = std::get<CompileRequest>(preset.request());
  arguments.compile = compile_options(preset, request);
  arguments.output = request.output.value_or(preset.name);
  if (!arguments.dry_run) return compile_graphs_command(request, arguments, console);
  arguments.compile.folder.clear();
  EngineState engine;
  const reply::Graphs compiled = compile_graphs(engine, request, arguments.compile, console);
  std::cout << (arguments.json ? json_text(compiled)
                               : counted(compiled.graphs.size(), "graph") + " would be saved.")
            << '\n';
}

void run_tuning(const Preset& preset, Arguments arguments, Console& console) {
  if (arguments.slurm_parts > 0)
    throw InputError("Tuning is for this device, and is not sent to Slurm.");
  auto request = std::get<TuneRequest>(preset.request());
  arguments.compile = compile_options(preset, request);
  if (arguments.dry_run) request.check = true;
  tune_command(request, arguments, console);
}

void run_training(const Preset& preset, const Arguments& arguments, Console& console) {
  if (arguments.slurm_parts > 0)
    throw InputError("Training has no parts, and is not sent to Slurm.");
  auto request = std::get<TrainRequest>(preset.request());
  request.output = request.output.value_or(preset.name);
  request.resume = request.resume.value_or(true);
  if (!arguments.dry_run) return train_adapter_command(request, arguments, console);
  request.check = true;
  const Json plan = train_adapter(request, console);
  std::cout << (arguments.json ? json_text(plan)
                               : str(counted(plan["steps"], "step"), ", of which ", plan["done"],
                                     " are done."))
            << '\n';
}

void run_quantisation(const Preset& preset, const Arguments& arguments, Console& console) {
  if (arguments.slurm_parts > 0)
    throw InputError("Quantising has no parts, and is not sent to Slurm.");
  auto request = std::get<QuantizeRequest>(preset.request());
  if (arguments.dry_run) request.check = true;
  quantize_command(request, arguments, console);
}

void run_selection(const Preset& preset, const Arguments& arguments, Console& console) {
  if (arguments.slurm_parts > 0)
    throw InputError("Selecting has no parts, and is not sent to Slurm.");
  auto request = std::get<SelectRequest>(preset.request());
  load_pictures(request);
  select_command(request, arguments, console);
}

}  // namespace

void run_command(const Arguments& arguments, Console& console) {
  if (fs::path(arguments.name).filename() == kFrozenBatch) {
    BatchRequest job;
    for (const std::string& text : arguments.overrides)
      find_setting(text.substr(0, text.find('='))).assign(job, text.substr(text.find('=') + 1));
    return run_batch(Batch::thaw(Config::read(arguments.name)), job, arguments, console);
  }
  const Preset preset = expand_recipe(load_preset(arguments.name, arguments.overrides));
  for (const std::string& notice : preset.notices) console.notice(notice);
  if (preset.job == "embed") return run_embedding(preset, arguments, console);
  if (preset.job == "compile") return run_compilation(preset, arguments, console);
  if (preset.job == "tune") return run_tuning(preset, arguments, console);
  if (preset.job == "quantize") return run_quantisation(preset, arguments, console);
  if (preset.job == "select") return run_selection(preset, arguments, console);
  if (preset.job == "train") return run_training(preset, arguments, console);
  run_batch(Batch(preset), std::get<BatchRequest>(preset.request()), arguments, console);
}

void list_presets_command(const Arguments& arguments, Console& console) {
  if (arguments.schema) {
    std::cout << preset_schema().dump(2) << '\n';
    return;
  }
  for (const fs::path& file : listed_presets()) try {
      std::cout << shown(file.stem().string()) << ": " << shown(load_preset(file).description)
                << '\n';
    } catch (const InputError& error) {
      console.print(error.what());
    }
}

}  // namespace overpaint

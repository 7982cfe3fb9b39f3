#include <iostream>
#include <set>

#include "base/errors.h"
#include "batch/outputs.h"
#include "batch/slurm.h"
#include "batch/summary.h"
#include "cli/commands.h"
#include "cli/workers.h"
#include "jobs/dry_run.h"
#include "jobs/embed_job.h"
#include "training/trainer.h"

namespace overpaint {
namespace {

constexpr const char* kFrozenBatch = "frozen.batch";

void tell_of_dry_run(const Json& report, const Arguments& arguments) {
  const std::string text =
      str(counted(report["pictures"], "picture"), ", of which ", report["done"],
          " are done. The rest take about ", duration_text(report["seconds"]), " and ",
          bytes_text(report["bytes"]), ".");
  std::cout << (arguments.json ? json_text(report) : text) << '\n';
  if (!report["problems"].empty())
    throw InputError("", counted(report["problems"].size(), "picture"),
                     " cannot be made, as listed above.");
}

void submit_batch(const Batch& batch, const Arguments& arguments, Console& console) {
  const fs::path folder = make_slurm_folder(batch.folder());
  const std::string frozen = folder / kFrozenBatch;
  write_file(frozen, json_text(batch.freeze()));
  const Texts check{"run", frozen, "--check", str("--parts=", arguments.slurm_parts)};
  tell_of_submission(
      submit_to_slurm(
          {folder, arguments.slurm_parts, {"run", frozen}, check, arguments.sbatch_options}),
      arguments, console);
}

Failures make_pictures(const Batch& batch, Shard shard, Workshop& workshop, Console& console) {
  Failures failures;
  for (int64_t turn = shard.index; turn < batch.size(); turn += shard.count) {
    const BatchItem item = batch.item(batch.index_in_turn(turn));
    if (finished_settings(item)) continue;
    console.set_heading(str("Picture ", turn + 1, " of ", batch.size(), ": "));
    try {
      check_way_is_clear(item);
      Stages stages;
      const Result result = workshop.generate(item.load(), console, stages).front();
      const auto writing = console.hold_off_exit();
      save_outputs(item, result.png, result.latents, result.request);
      console.print(str("Saved ", files_of(item).back(), "."));
    } catch (const Cancelled&) {
      throw;
    } catch (const std::exception& error) {
      console.print(
          str("Picture ", item.index + 1, " failed. ", failures[item.index] = explain(error)));
    }
  }
  return failures;
}

void run_batch(const Batch& batch, Request job, const Arguments& arguments, Console& console) {
  if (arguments.slurm_parts > 0 && !arguments.dry_run)
    return submit_batch(batch, arguments, console);
  take_launcher_variables(job);
  const Shard shard = Shard::parse(job.shard);
  Workshop workshop(settings_of(Scope::Engine, job));
  if (arguments.dry_run)
    return tell_of_dry_run(dry_run(workshop, batch, shard, console), arguments);
  say_why_on_cpu(job, console);
  const Failures failures =
      job.check == true ? Failures() : make_pictures(batch, shard, workshop, console);
  std::set<int64_t> unfinished;
  for (int64_t turn = 0; turn < batch.size(); ++turn) {
    if (!finished_settings(batch.item(batch.index_in_turn(turn))))
      unfinished.insert(turn % job.parts.value_or(1));
  }
  // Among shards, the one that finds everything done sums up.
  Json report = {{"outputs", Json::array()}};
  if (shard.is_whole() || unfinished.empty()) {
    report = write_summary(batch, failures);
    for (const char* part : {"manifest", "grid"}) {
      if (!report[part].is_null())
        console.print(str("The ", part, " is ", shown(report[part]), "."));
    }
  }
  if (!shard.is_whole()) {
    std::set<int64_t> own;
    for (int64_t turn = shard.index; turn < batch.size(); turn += shard.count)
      own.insert(batch.index_in_turn(turn));
    report["outputs"].clear();
    for (const int64_t index : own) {
      if (const BatchItem item = batch.item(index); finished_settings(item))
        report["outputs"].push_back(files_of(item).back().string());
    }
  }
  report["failures"] = Json::array();
  for (const auto& [index, cause] : failures)
    report["failures"].push_back({{"index", index + 1}, {"error", cause}});
  report["notices"] = console.notices();
  if (arguments.json) std::cout << json_text(report) << '\n';
  if (!failures.empty())
    throw Error("", counted(failures.size(), "picture"),
                " failed, as listed above; the rest are done.");
  if (job.check == true && !unfinished.empty())
    throw Error("Not every picture is done yet.",
                job.parts > 1 ? resubmission_advice(unfinished) : "");
}

void run_embedding(const Preset& preset, Arguments arguments, Console& console) {
  arguments.request = preset.request();
  if (!arguments.dry_run) return embed_command(arguments, console);
  arguments.request.check = true;
  arguments.request.parts.reset();
  Workshop workshop;
  const Json report = embed(workshop, arguments.request, console);
  if (arguments.json) std::cout << json_text(report) << '\n';
}

void take_sizes(const Preset& preset, Arguments& arguments) {
  arguments.request = preset.request();
  arguments.compile = CompileOptions::of(arguments.request);
  for (const std::string& size : preset.axes.empty() ? Texts() : preset.axes.front().values) {
    arguments.compile.sizes.push_back(settings_from_json({{"size", size}}).size.value());
  }
}

void run_compilation(const Preset& preset, Arguments arguments, Console& console) {
  if (arguments.slurm_parts > 0)
    throw InputError("Compiling takes seconds, and is not sent to Slurm.");
  take_sizes(preset, arguments);
  arguments.output = arguments.request.output.value_or(preset.name);
  if (!arguments.dry_run) return compile_graphs_command(arguments, console);
  arguments.compile.folder.clear();
  Workshop workshop;
  const Json graphs = compile_graphs(workshop, arguments.request, arguments.compile, console);
  std::cout << (arguments.json ? json_text({{"graphs", graphs}})
                               : counted(graphs.size(), "graph") + " would be saved.")
            << '\n';
}

void run_tuning(const Preset& preset, Arguments arguments, Console& console) {
  if (arguments.slurm_parts > 0)
    throw InputError("Tuning is for this device, and is not sent to Slurm.");
  take_sizes(preset, arguments);
  if (arguments.dry_run) arguments.request.check = true;
  tune_command(arguments, console);
}

void run_training(const Preset& preset, Arguments arguments, Console& console) {
  if (arguments.slurm_parts > 0)
    throw InputError("Training has no parts, and is not sent to Slurm.");
  Request& request = arguments.request = preset.request();
  request.output = request.output.value_or(preset.name);
  request.resume = request.resume.value_or(true);
  if (!arguments.dry_run) return train_adapter_command(arguments, console);
  request.check = true;
  const Json plan = train_adapter(request, console);
  std::cout << (arguments.json ? json_text(plan)
                               : str(counted(plan["steps"], "step"), ", of which ", plan["done"],
                                     " are done."))
            << '\n';
}

}  // namespace

void run_command(const Arguments& arguments, Console& console) {
  if (fs::path(arguments.name).filename() == kFrozenBatch) {
    Request job;
    for (const std::string& text : arguments.overrides)
      find_setting(text.substr(0, text.find('='))).assign(job, text.substr(text.find('=') + 1));
    return run_batch(Batch::thaw(Config::read(arguments.name)), job, arguments, console);
  }
  const Preset preset = load_preset(arguments.name, arguments.overrides);
  if (preset.job == "embed") return run_embedding(preset, arguments, console);
  if (preset.job == "compile") return run_compilation(preset, arguments, console);
  if (preset.job == "tune") return run_tuning(preset, arguments, console);
  if (preset.job == "train") return run_training(preset, arguments, console);
  run_batch(Batch(preset), preset.request(), arguments, console);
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

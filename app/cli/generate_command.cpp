#include <iostream>
#include <span>

#include "backend/target.h"
#include "base/errors.h"
#include "batch/recipe_preset.h"
#include "cli/commands.h"
#include "jobs/library_jobs.h"
#include "models/family.h"
#include "protocol/reply_json.h"
#include "settings/settings.h"
#include "weights/weights_file.h"

namespace overpaint {
namespace {

/// "out.png" alone, or "out-1.png", "out-2.png" and so on. Each is checked before any work.
std::vector<fs::path> output_paths(const fs::path& output, const Request& request) {
  const int count = request.count.value_or(request.batch.value_or(1));
  std::vector<fs::path> paths(count, output);
  for (int number = 1; fs::path & path : paths) {
    if (count > 1) {
      path.replace_filename(
          str(output.stem().string(), "-", number++, output.extension().string()));
    }
    check_png_destination(path);
    for (const PictureInRequest& input : pictures_of(request)) {
      if (std::error_code ignored; !fs::equivalent(path, input.file->name, ignored)) continue;
      throw InputError("The output ", path,
                       " would overwrite the picture that is being repainted, or its mask.");
    }
  }
  return paths;
}

/// Reads only the model's configs, so that a forgotten prompt is reported before any download.
bool takes_prompt(const Request& request, Console& console) {
  if (!request.model || has_weights_extension(*request.model)) return true;
  const Location location = locate(*request.model, FileKind::Checkpoint, console);
  return !location.folder ||
         family_of_folder(*location.folder).identify_folder(*location.folder).context_width > 0;
}

void offer_published_models(Console& console) {
  const reply::Catalogue catalogue = describe_catalogue();
  if (catalogue.default_ != kStarterModel) return;
  for (const reply::Catalogue::Model& model : catalogue.models) {
    if (model.installed) continue;
    if (model.fit) return;
    console.print(str("For real work, try --model ", model.name, " (", offer_text(model), ")."));
  }
}

void save_pictures(const std::vector<EncodedPicture>& results, std::span<const fs::path> paths,
                   Console& console) {
  for (size_t index = 0; index < results.size(); ++index) {
    const auto writing = console.hold_off_exit();
    write_file(paths[index], results[index].png.get());
    console.print(
        str("Saved ", paths[index], " (seed ", results[index].request.seed.value(), ")."));
  }
}

template <class Recipe>
void run_recipe(const Recipe& recipe, const Arguments& arguments, Console& console) {
  Texts notices;
  const Request request = recipe_request(recipe, notices);
  for (const fs::path& path : output_paths(arguments.output, request)) {
    if (std::error_code ignored; fs::equivalent(path, recipe.picture->name, ignored))
      throw InputError("The output ", path,
                       " would overwrite the picture that the job starts from.");
  }
  for (const std::string& notice : notices) console.notice(notice);
  make_pictures(request, arguments, console);
}

}  // namespace

void make_pictures(const Request& request, const Arguments& arguments, Console& console) {
  const std::vector<fs::path> paths = output_paths(arguments.output, request);
  say_why_on_cpu(request, console);
  EngineState engine;
  engine.expect_one_prompt();
  Stages stages;
  Json report = {{"outputs", Json::array()}, {"graphs", Json::array()}};
  std::future<void> saving;
  for (const Request& batch : split_into_batches(request)) {
    if (paths.size() > 1) {
      console.set_heading(
          str("Picture ", report["outputs"].size() + 1, " of ", paths.size(), ": "));
    }
    const std::vector<EncodedPicture> results = engine.generate(batch, console, stages);
    if (saving.valid()) saving.get();
    throw_if_cancelled(console.stop());
    const std::launch launch = results.front().saving;
    saving = std::async(launch, save_pictures, results,
                        std::span(paths).subspan(report["outputs"].size()), std::ref(console));
    if (launch == std::launch::deferred) saving.get();
    for (const EncodedPicture& result : results) {
      report["outputs"].push_back(paths[report["outputs"].size()].string());
      report["settings"].push_back(settings_to_json(result.request));
    }
    const reply::Generation latest = engine.take_report();
    report["reading"] = latest.reading;
    for (const reply::Graph& graph : latest.graphs) report["graphs"].push_back(graph);
  }
  if (saving.valid()) saving.get();
  if (!request.model) offer_published_models(console);
  if (!arguments.json) return;
  report["notices"] = console.notices();
  report["stages"] = stages;
  report["components"] = engine.status().components;
  print_json(report);
}

void generate_command(const Request& request, const Arguments& arguments, Console& console) {
  if (!request.prompt && !only_enlarges(request) && takes_prompt(request, console))
    throw InputError("--prompt is required");
  make_pictures(request, arguments, console);
}

void vary_command(const VaryRequest& recipe, const Arguments& arguments, Console& console) {
  run_recipe(recipe, arguments, console);
}

void enlarge_command(const EnlargeRequest& recipe, const Arguments& arguments, Console& console) {
  run_recipe(recipe, arguments, console);
}

}  // namespace overpaint

#include "cli/commands.h"

#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "jobs/workshop.h"
#include "models/hub/repository.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

/// "out.png" alone, or "out-1.png", "out-2.png" and so on. Each is checked before any work.
std::vector<fs::path> output_paths(const fs::path& output, const Request& request) {
  const int count = request.count.value_or(1);
  std::vector<fs::path> paths(count, output);
  for (int number = 1; fs::path & path : paths) {
    if (count > 1) {
      path.replace_filename(
          str(output.stem().string(), "-", number++, output.extension().string()));
    }
    check_png_destination(path);
    if (std::error_code ignored;
        request.image && fs::equivalent(path, request.image->name, ignored)) {
      throw InputError("The output ", path,
                       " would overwrite the picture that is being repainted.");
    }
  }
  return paths;
}

std::string offer_text(const Json& model) {
  return str(model["title"].get<std::string>(), ", ", bytes_text(model["bytes"]), ", ",
             model["licence"].get<std::string>());
}

void offer_published_models(Console& console) {
  const Json catalogue = describe_catalogue();
  for (const Json& model : catalogue["models"]) {
    if (model["installed"]) return;
    console.print(str("For real work, try --model ", model["name"].get<std::string>(), " (",
                      offer_text(model), ")."));
  }
}

}  // namespace

void generate_command(const Request& request, const fs::path& output, bool json, Console& console) {
  const std::vector<fs::path> paths = output_paths(output, request);
  Workshop workshop;
  Stages stages;
  Json outputs = Json::array();
  Json settings = Json::array();
  for (const Request& single : single_picture_requests(request)) {
    const fs::path& path = paths[outputs.size()];
    if (paths.size() > 1) {
      console.set_heading(str("Picture ", outputs.size() + 1, " of ", paths.size(), ": "));
    }
    const Result result = workshop.generate(single, console, stages);
    const auto writing = console.hold_off_exit();
    throw_if_cancelled(console.stop());
    write_file(path, result.png);
    console.print(str("Saved ", path, " (seed ", single.seed.value(), ")."));
    outputs.push_back(path.string());
    settings.push_back(settings_to_json(result.request));
  }
  if (!request.model) offer_published_models(console);
  if (!json) return;
  std::cout << json_text({{"outputs", outputs},
                          {"settings", settings},
                          {"notices", console.notices()},
                          {"stages", stages_to_json(stages)}})
            << '\n';
}

void bench_command(const BenchOptions& options, bool json, Console& console) {
  if (!options.tensors.empty()) check_writable(options.tensors);
  const Json report = bench(options, console);
  console.clear_progress();
  if (json) {
    std::cout << json_text(report) << '\n';
    return;
  }
  const auto text = [&](const char* key) { return report[key].get<std::string>(); };
  std::cout << str(text("model"), " at ", text("size"), ", ", text("device"), ", ", text("dtype"),
                   report["eager"] ? ", eager, " : ", compiled, ", report["threads"], " threads\n",
                   std::fixed, std::setprecision(3), "load         ",
                   report["load_seconds"].get<double>(), " s\n", "guided step  ",
                   report["step"]["seconds"].get<double>(), " s\n", "VAE decode   ",
                   report["decode"]["seconds"].get<double>(), " s\n", "peak memory  ",
                   bytes_text(report["peak_host_memory"]), "\n");
}

void list_models_command(bool json) {
  const Json catalogue = describe_catalogue();
  if (json) {
    std::cout << json_text(catalogue) << '\n';
    return;
  }
  for (const Json& model : catalogue["models"]) {
    std::cout << model["name"].get<std::string>() << ": " << offer_text(model)
              << (model["installed"] ? ", installed" : ", not downloaded")
              << (model["name"] == catalogue["default"] ? ", the default\n" : "\n");
  }
}

void pull_command(const std::string& name, const std::vector<std::string>& files,
                  Console& console) {
  if (files.empty()) {
    const std::string family = Workshop().describe(name, console)["family"];
    console.print(str("The ", family, " model ", name, " is ready."));
    return;
  }
  hub::Repository repository(name, hub::Environment::read(), console);
  for (const std::string& file : files) {
    const fs::path path = repository.require({file});
    console.clear_progress();
    std::cout << path.string() << '\n';
  }
}

}  // namespace overpaint

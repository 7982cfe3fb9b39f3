#include "cli/arguments.h"

#include <CLI/CLI.hpp>

#include "base/errors.h"
#include "cli/commands.h"
#include "jobs/engine.h"
#include "settings/settings.h"

namespace overpaint {
namespace {

std::string placeholder(const Setting& setting) {
  if (!setting.choices.empty()) return join(setting.choices, "|");
  if (setting.holds<PictureFile>()) return "FILE";
  if (setting.holds<Size>()) return "WxH";
  if (setting.holds<std::string>()) return "TEXT";
  return setting.holds<uint64_t>() ? "N" : str(setting.least, "..", setting.most);
}

void add_setting(CLI::App& command, const Setting& setting, Request& request) {
  const std::string flag = str("--", setting.name);
  const std::string help(setting.help);
  const auto assign = [&](const std::string& text) { setting.assign(request, text); };
  if (setting.holds<bool>()) {
    command.add_flag_callback(flag, [assign] { assign("true"); }, help);
  } else {
    command.add_option_function<std::string>(flag, assign, help)
        ->type_name(placeholder(setting))
        ->take_last();
  }
}

struct Arguments {
  Request request;
  BenchOptions bench;
  std::string output;
  std::string name;
  std::vector<std::string> files;
  bool json = false;
};

void add_generate(CLI::App& app, Arguments& arguments, Console& console) {
  CLI::App& command = *app.add_subcommand("generate", "Repaint a picture, or paint one from text");
  for (const Setting& setting : all_settings()) add_setting(command, setting, arguments.request);
  command.get_option("--prompt")->required();
  command.add_option("--output", arguments.output, "Where to save; several pictures are numbered")
      ->type_name("FILE.png")
      ->required();
  command.add_flag("--json", arguments.json, "Print the outputs, settings and costs as JSON");
  command.callback(
      [&] { generate_command(arguments.request, arguments.output, arguments.json, console); });
}

void add_bench(CLI::App& app, Arguments& arguments, Console& console) {
  CLI::App& command = *app.add_subcommand("bench", "Time a guided step and a VAE decode");
  BenchOptions& options = arguments.bench;
  for (const char* name : {"model", "size", "device", "dtype", "eager", "threads"}) {
    add_setting(command, find_setting(name), options.request);
  }
  command
      .add_option("--architecture", options.architecture, "A full-size model with seeded weights")
      ->type_name("sd15|sd21|sdxl")
      ->excludes("--model");
  command.add_option("--repeats", options.repeats, "How many timed runs to take the median of")
      ->check(CLI::Range(1, 1000));
  command.add_option("--tensors", options.tensors, "Save the inputs and outputs as safetensors")
      ->type_name("FILE");
  command.add_flag("--json", arguments.json, "Print the result as JSON");
  command.callback([&] { bench_command(arguments.bench, arguments.json, console); });
}

void add_models(CLI::App& app, Arguments& arguments, Console& console) {
  CLI::App& models = *app.add_subcommand("models", "List and download models");
  models.require_subcommand(1);
  CLI::App& list = *models.add_subcommand("list", "Show the models that suit this machine");
  list.add_flag("--json", arguments.json, "Print the list as JSON");
  list.callback([&] { list_models_command(arguments.json); });

  CLI::App& pull = *models.add_subcommand("pull", "Download a model into the Hugging Face cache");
  pull.add_option("name", arguments.name, "Its name, as owner/model")->required();
  pull.add_option("files", arguments.files, "Only these files, of any repository");
  pull.callback([&] { pull_command(arguments.name, arguments.files, console); });
}

}  // namespace

void run_command_line(int argc, char** argv, Console& console) {
  CLI::App app("Overpaint: Stable Diffusion without Python", "overpaint");
  app.set_version_flag("--version", "Overpaint " OVERPAINT_VERSION);
  app.require_subcommand(0, 1);
  Arguments arguments;
  add_generate(app, arguments, console);
  add_bench(app, arguments, console);
  add_models(app, arguments, console);
  app.add_subcommand("engine", "Serve the studio over standard input and output")
      ->callback(serve_engine);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    app.exit(success);
    return;
  } catch (const CLI::ParseError& error) {
    throw InputError(error.what(), "; --help lists what is allowed.");
  }
  if (app.get_subcommands().empty()) {
    throw InputError("A command is needed, such as generate; --help lists them.");
  }
}

}  // namespace overpaint

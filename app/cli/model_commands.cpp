#include <iomanip>
#include <iostream>

#include "base/errors.h"
#include "cli/commands.h"
#include "jobs/library_jobs.h"
#include "jobs/model_jobs.h"
#include "models/catalogue.h"
#include "models/hub/repository.h"
#include "models/library/folders.h"
#include "models/library/library.h"
#include "models/locate.h"
#include "pipelines/pipeline.h"
#include "protocol/reply_json.h"

namespace overpaint {
namespace {

reply::Library scan(Console& console) {
  reply::Library library = scan_library(console);
  console.clear_progress();
  for (const std::string& problem : library.problems) console.notice(problem);
  return library;
}

void print_entry(const reply::LibraryEntry& entry) {
  const std::string family = printable(entry.family);
  std::cout << printable(entry.name) << ": ";
  if (entry.kind == "other") {
    std::cout << printable(entry.problem) << '\n';
    return;
  }
  std::cout << printable(entry.kind) << (family.empty() ? "" : ", " + family)
            << (entry.bytes > 0 ? ", " + bytes_text(entry.bytes) : "")
            << (entry.source != entry.name ? ", " + printable(entry.source) : "") << '\n';
}

void print_model(const reply::Description& model) {
  std::cout << "family      " << printable(model.family) << (model.inpainting ? " inpainting" : "")
            << ", by " << printable(model.family_basis) << "\nprediction  "
            << printable(model.prediction) << ", by " << printable(model.prediction_basis)
            << "\nnative side " << model.native_side << "\ndefaults    "
            << settings_to_json(model.defaults) << '\n';
  for (const auto& [name, network] : model.networks) {
    std::cout << std::left << std::setw(16) << name << network.tensors << " tensors, "
              << network.parameters << " parameters " << join(network.types) << ", "
              << bytes_text(network.bytes.value_or(0)) << '\n';
  }
}

}  // namespace

std::string offer_text(const reply::Catalogue::Model& model) {
  return printable(str(model.title, ", ", bytes_text(model.bytes), ", ", model.licence,
                       model.restriction ? str(" (", *model.restriction, ")") : "",
                       model.fit ? ", " + *model.fit : ""));
}

void list_models_command(const Arguments& arguments, Console& console) {
  const reply::Library library = scan(console);
  const reply::Catalogue catalogue = describe_catalogue();
  if (arguments.json) {
    Json all = library;
    all.update(catalogue);
    print_json(all);
    return;
  }
  for (const reply::Catalogue::Model& model : catalogue.models) {
    std::cout << printable(model.name) << ": " << offer_text(model)
              << (model.installed ? ", installed" : ", not downloaded")
              << (model.name == catalogue.default_ ? ", the default\n" : "\n");
  }
  for (const auto& list : {catalogue.controls, catalogue.additions}) {
    for (const reply::Catalogue::Control& entry : list.value())
      std::cout << str(entry.name, ": ", entry.title, ", ", bytes_text(entry.bytes), ", ",
                       entry.licence, entry.installed ? ", installed\n" : ", not downloaded\n");
  }
  for (const reply::LibraryEntry& entry : library.files) print_entry(entry);
}

void inspect_model_command(const Request& request, const Arguments& arguments, Console& console) {
  const Location location = locate(request.model.value(), FileKind::Checkpoint, console);
  const auto entry =
      location.folder ? std::nullopt : std::optional(describe_library_entry(location.file));
  if (entry && entry->kind == "other") throw InputError("", entry->problem);
  if (entry && entry->kind != "checkpoint") {
    console.clear_progress();
    if (arguments.json) return print_json(*entry);
    print_entry(*entry);
    if (!entry->triggers.empty()) std::cout << "triggers: " << printable(entry->triggers) << '\n';
    return;
  }
  EngineState engine;
  const reply::Description model = describe_model(engine, request, console);
  console.clear_progress();
  if (arguments.json) return print_json(model);
  print_model(model);
}

void pull_command(const Arguments& arguments, Console& console) {
  if (arguments.files.empty()) {
    const reply::Pull found = (arguments.update ? pull_update : pull)(arguments.name, console);
    if (found.kind == "other") throw InputError("", printable(found.entry.value().problem));
    const char* outcome = " is ready.";
    if (found.updated) outcome = *found.updated ? " is updated." : " is up to date.";
    console.print(str("The ", found.family.empty() ? found.kind : found.family, " model ",
                      arguments.name, outcome));
    return;
  }
  if (const auto warning = licence_warning(arguments.name)) console.notice(*warning);
  hub::Repository repository(arguments.name, hub::Environment::read(), console);
  if (arguments.update) {
    repository.update([&] {
      for (const std::string& file : arguments.files) repository.require({file});
    });
  }
  for (const std::string& file : arguments.files) {
    const fs::path path = repository.require({file});
    console.clear_progress();
    std::cout << path.string() << '\n';
  }
}

void add_folder_command(const Arguments& arguments, Console& console) {
  add_library_folder(arguments.name);
  console.print(
      str("The model folders now hold ", counted(scan(console).files.size(), "file"), "."));
}

void remove_folder_command(const Arguments& arguments, Console& console) {
  remove_library_folder(arguments.name);
  console.print(
      str("The model folders now hold ", counted(scan(console).files.size(), "file"), "."));
}

void export_command(const Request& given, const Arguments& arguments, Console& console) {
  EngineState engine;
  {
    // Ctrl-C is heeded between tensors, and the draft is then removed.
    const auto writing = console.hold_off_exit();
    Request request = given;
    engine.open_pipeline(request, console)
        .base.model()
        .export_to(arguments.output, request, console);
  }
  console.print(str("Saved ", fs::path(arguments.output), "."));
}

}  // namespace overpaint

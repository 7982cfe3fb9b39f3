#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "cli/commands.h"
#include "jobs/library_jobs.h"
#include "jobs/model_jobs.h"
#include "models/hub/repository.h"
#include "models/library/folders.h"
#include "models/library/library.h"

namespace overpaint {
namespace {

Json scan(Console& console) {
  Json library = scan_library(console);
  console.clear_progress();
  for (const Json& problem : library["problems"]) console.notice(problem);
  return library;
}

void print_entry(const Json& entry) {
  const std::string family = shown(entry["family"]);
  std::cout << shown(entry["name"]) << ": ";
  if (entry["kind"] == "other") {
    std::cout << shown(entry["problem"]) << '\n';
    return;
  }
  std::cout << shown(entry["kind"]) << (family.empty() ? "" : ", " + family)
            << (entry["bytes"] > 0 ? ", " + bytes_text(entry["bytes"]) : "")
            << (entry["source"] != entry["name"] ? ", " + shown(entry["source"]) : "") << '\n';
}

void print_model(const Json& model) {
  std::cout << "family      " << shown(model["family"])
            << (model["inpainting"] ? " inpainting" : "") << ", by " << shown(model["family_basis"])
            << "\nprediction  " << shown(model["prediction"]) << ", by "
            << shown(model["prediction_basis"]) << "\nnative side " << model["native_side"]
            << "\ndefaults    " << model["defaults"] << '\n';
  for (const auto& [name, network] : model["networks"].items()) {
    std::cout << std::left << std::setw(16) << name << network["tensors"] << " tensors, "
              << network["parameters"] << " parameters " << join(network["types"].get<Texts>())
              << '\n';
  }
}

}  // namespace

std::string offer_text(const Json& model) {
  return str(shown(model["title"]), ", ", bytes_text(model["bytes"]), ", ",
             shown(model["licence"]));
}

void list_models_command(const Arguments& arguments, Console& console) {
  Json all = scan(console);
  all.update(describe_catalogue());
  if (arguments.json) {
    std::cout << json_text(all) << '\n';
    return;
  }
  for (const Json& model : all["models"]) {
    std::cout << shown(model["name"]) << ": " << offer_text(model)
              << (model["installed"] ? ", installed" : ", not downloaded")
              << (model["name"] == all["default"] ? ", the default\n" : "\n");
  }
  for (const Json& entry : all["files"]) print_entry(entry);
}

void inspect_model_command(const Request& request, const Arguments& arguments, Console& console) {
  Workshop workshop;
  const Json found = inspect(workshop, request, console);
  console.clear_progress();
  if (arguments.json) {
    std::cout << json_text(found) << '\n';
  } else if (found["kind"] == "checkpoint") {
    print_model(found);
  } else {
    print_entry(found);
    if (found["triggers"] != Json(""))
      std::cout << "triggers: " << shown(found["triggers"]) << '\n';
  }
}

void pull_command(const Arguments& arguments, Console& console) {
  if (arguments.files.empty()) {
    const Json found = (arguments.update ? pull_update : pull)(arguments.name, console);
    if (found["kind"] == "other") throw InputError("", shown(found["problem"]));
    const std::string family = shown(found["family"]);
    const char* outcome = " is ready.";
    if (arguments.update) outcome = found["updated"] ? " is updated." : " is up to date.";
    console.print(str("The ", family.empty() ? shown(found["kind"]) : family, " model ",
                      arguments.name, outcome));
    return;
  }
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
      str("The model folders now hold ", counted(scan(console)["files"].size(), "file"), "."));
}

void remove_folder_command(const Arguments& arguments, Console& console) {
  remove_library_folder(arguments.name);
  console.print(
      str("The model folders now hold ", counted(scan(console)["files"].size(), "file"), "."));
}

void export_command(const Request& request, const Arguments& arguments, Console& console) {
  Workshop workshop;
  {
    // Ctrl-C is heeded between tensors, and the draft is then removed.
    const auto writing = console.hold_off_exit();
    export_pipeline(workshop, request, arguments.output, console);
  }
  console.print(str("Saved ", fs::path(arguments.output), "."));
}

}  // namespace overpaint

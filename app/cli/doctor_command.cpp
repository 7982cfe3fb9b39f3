#include <iostream>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "cli/commands.h"
#include "jobs/doctor.h"

namespace overpaint {
namespace {

void print_checks(const Json& device) {
  for (const auto& [precision, checks] : device["kernels"].items()) {
    Texts passed;
    Texts failed;
    for (const auto& [kernel, verdict] : checks.items()) {
      (verdict == "passed" ? passed : failed).push_back(kernel);
    }
    std::cout << "  " << precision << " kernels passed: " << join(passed)
              << (failed.empty() ? "" : "; failed: " + join(failed)) << '\n';
  }
}

}  // namespace

void doctor_command(const Arguments& arguments, Console&) {
  const Json report = examine_machine();
  if (arguments.json) {
    std::cout << json_text(report) << '\n';
    return;
  }
  const auto text_or = [](const Json& text, const char* absent) {
    return text.is_null() ? absent : shown(text);
  };
  std::cout << "Overpaint " << shown(report["version"]) << ", LibTorch "
            << shown(report["libtorch"])
            << "\nCUDA module: " << text_or(report["cuda"], "not loaded")
            << "\nNVIDIA driver: " << text_or(report["driver"], "none")
            << "\ncpu: " << shown(report["cpu"]["name"]) << ", "
            << bytes_text(report["cpu"]["bytes"]) << '\n';
  print_checks(report["cpu"]);
  for (const Json& card : report["cards"]) {
    std::cout << text_or(card["device"], "Not in use") << ": " << shown(card["name"])
              << ", compute capability " << shown(card["capability"]) << ", "
              << bytes_text(card["bytes"]) << '\n';
    print_checks(card);
  }
  for (const Json& lack : report["lacks"]) {
    std::cout << "Lack: " << shown(lack["cause"]) << ".\n  " << shown(lack["remedy"]) << '\n';
  }
}

}  // namespace overpaint

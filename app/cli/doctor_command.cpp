#include <iostream>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "cli/commands.h"
#include "jobs/doctor.h"
#include "jobs/gpu_checks.h"

namespace overpaint {
namespace {

void print_checks(const Json& device) {
  for (const auto& [precision, checks] : device["kernels"].items()) {
    Texts passed;
    Texts failed;
    for (const auto& [kernel, verdict] : checks.items()) {
      if (verdict == "passed") {
        passed.push_back(kernel);
      } else {
        failed.push_back(kernel);
      }
    }
    std::cout << "  " << precision << " kernels passed: " << join(passed)
              << (failed.empty() ? "" : "; failed: " + join(failed)) << '\n';
  }
}

void print_examination(const Json& report) {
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
  for (const Json& check : report.value("gpu_checks", Json::array())) {
    const std::string detail = shown(check["detail"]);
    std::cout << (check["passed"] == true ? "passed: " : "FAILED: ") << shown(check["name"])
              << (detail.empty() ? "" : " (" + detail + ")") << '\n';
  }
}

}  // namespace

void doctor_command(const Request& request, const Arguments& arguments, Console& console) {
  Json report = examine_machine();
  const bool runs_checks = arguments.check_gpu && !usable_cards().empty();
  const Json checks = runs_checks ? check_gpu(request, console) : Json::array();
  if (arguments.check_gpu) report["gpu_checks"] = checks;
  console.clear_progress();
  if (arguments.json) {
    print_json(report);
  } else {
    print_examination(report);
  }
  if (arguments.check_gpu && !runs_checks) throw Error("There is no card to check.");
  const auto failed =
      std::ranges::count_if(checks, [](const Json& check) { return check["passed"] != true; });
  if (failed > 0) {
    throw Error("The card fails ", failed, " of ", checks.size(),
                " checks; please paste this output into a bug report.");
  }
}

}  // namespace overpaint

#include "jobs/doctor.h"

#include <torch/headeronly/version.h>

#include <nlohmann/json.hpp>

#include "backend/backend.h"
#include "backend/cpu/instruction_sets.h"
#include "backend/gpu.h"
#include "backend/nvml.h"
#include "base/errors.h"

namespace overpaint {
namespace {

void add_problem(Json& problems, const std::string& cause, const std::string& remedy) {
  problems.push_back({{"cause", cause}, {"remedy", remedy}});
}

/// Returns "passed" or the fault, for each precision and kernel.
Json check_kernels(Target target, const std::vector<Precision>& precisions, Json& problems) {
  Json checks = Json::object();
  for (const Precision precision : precisions) {
    target.precision = precision;
    const auto backend = make_backend(target);
    for (const auto& [kernel, fault] : backend->faults()) {
      checks[name_of(precision)][kernel] = fault.empty() ? "passed" : fault;
      if (fault.empty()) continue;
      add_problem(problems,
                  str("the kernel ", kernel, " fails in ", name_of(precision), " on ",
                      backend->hardware(), " (", fault, ")"),
                  "LibTorch's slower one takes its place; please report this.");
    }
  }
  return checks;
}

Json check_card(int index, Json& problems) try {
  gpu()->select(index);
  std::vector precisions{Precision::Fp16, Precision::Fp32};
  if (gpu()->card().has_bf16()) precisions.push_back(Precision::Bf16);
  return check_kernels({.device = Device::Cuda, .card = index}, precisions, problems);
} catch (const std::exception& error) {
  add_problem(problems, str("cuda:", index, " does not work (", explain(error), ")"),
              "Close the programs that nvidia-smi lists on it, or use --device cpu.");
  return Json::object();
}

Json describe_card(const Card& card) {
  return {{"name", card.name},
          {"capability", str(card.capability / 10, ".", card.capability % 10)},
          {"bytes", card.bytes},
          {"device", nullptr},
          {"kernels", Json::object()}};
}

Json examine_cards(const std::optional<Driver>& driver, Json& problems) {
  Json cards = Json::array();
  if (const auto obstacle = cuda_obstacle()) {
    add_problem(problems, obstacle->cause, obstacle->remedy);
    for (const Card& card : driver.value_or(Driver()).cards) cards.push_back(describe_card(card));
    return cards;
  }
  const CudaFacts& facts = gpu()->facts();
  for (int index = 0; index < std::ssize(facts.cards); ++index) {
    Json& entry = cards.emplace_back(describe_card(facts.cards[index]));
    entry["device"] = str("cuda:", index);
    if (const auto obstacle = facts.obstacle_to(facts.cards[index])) {
      add_problem(problems, obstacle->cause, obstacle->remedy);
    } else {
      entry["kernels"] = check_card(index, problems);
    }
  }
  return cards;
}

}  // namespace

Json examine_machine() {
  const std::optional<Driver> driver = read_driver();
  Json problems = Json::array();
  const Json cards = examine_cards(driver, problems);
  const Json cpu{{"name", cpu::best_instruction_set().name},
                 {"bytes", host_memory_space().total},
                 {"kernels", check_kernels({}, {Precision::Fp32, Precision::Bf16, Precision::Int16},
                                           problems)}};
  return {{"version", OVERPAINT_VERSION},
          {"libtorch", TORCH_VERSION},
          {"cuda", cuda_facts() ? Json(cuda_facts()->libraries) : Json()},
          {"driver", driver ? Json(driver->version) : Json()},
          {"cpu", cpu},
          {"cards", cards},
          {"lacks", problems}};
}

std::string why_cpu() {
  const auto obstacle = cuda_obstacle();
  if (!obstacle || (!read_driver() && !has_nvidia_card())) return "";
  return str("Overpaint runs on the CPU: ", obstacle->cause, ". ", obstacle->remedy);
}

Texts usable_cards() {
  Texts cards;
  for (size_t index = 0; gpu() && index < gpu()->facts().cards.size(); ++index) {
    if (!gpu()->facts().obstacle_to(gpu()->facts().cards[index]))
      cards.push_back(str("cuda:", index));
  }
  return cards;
}

}  // namespace overpaint

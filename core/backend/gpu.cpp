// Opens the CUDA module, or finds out why it cannot be used.
#include "backend/gpu.h"

#include "backend/nvml.h"
#include "base/errors.h"
#include "base/files.h"

namespace overpaint {
namespace {

struct Opened {
  Gpu* module = nullptr;
  std::optional<CudaObstacle> obstacle;
};

std::optional<CudaObstacle> find_obstacle(const CudaFacts& facts,
                                          const std::optional<Driver>& driver) {
  if (facts.first_usable(facts.cards)) return std::nullopt;
  const std::vector<Card>& cards = facts.cards.empty() && driver ? driver->cards : facts.cards;
  if (!cards.empty() && !facts.first_usable(cards)) return facts.obstacle_to(cards.front());
  if (driver && driver->cuda_version / 1000 < facts.major_version) {
    return CudaObstacle{
        str("driver ", driver->version, " is too old for CUDA ", facts.major_version),
        "Install NVIDIA's driver 580 or later, or build against a CUDA 12 LibTorch."};
  }
  return CudaObstacle{str("CUDA finds no card (", facts.failure, ")"),
                      "Check nvidia-smi and CUDA_VISIBLE_DEVICES; a new driver needs a reboot."};
}

Opened open_module() {
  const std::optional<Driver> driver = read_driver();
  if (!driver && load_library("libcuda.so.1")) {
    return {nullptr,
            {{"no NVIDIA driver is installed",
              "If there is an NVIDIA card, install driver 580 or later; Debian 12's is too old."}}};
  }
  const auto unusable = [](const std::string& cause) {
    return Opened{
        nullptr,
        {{"the CUDA module " + cause,
          "Install the CUDA add-on of this version or, in a checkout, run ./dev build --cuda."}}};
  };
  const fs::path path = executable_folder().parent_path() / "lib/overpaint/liboverpaint_cuda.so";
  if (file_stamp(path).empty()) return unusable("is not installed");
  if (const auto reason = load_library(path)) return unusable(str("does not load (", *reason, ")"));
  try {
    const auto open = reinterpret_cast<Gpu* (*)(const char*)>(find_symbol("overpaint_open_cuda"));
    Gpu* module = open ? open(OVERPAINT_BUILD_ID) : nullptr;
    if (!module) return unusable("is from another build");
    return {module, find_obstacle(module->facts(), driver)};
  } catch (const std::exception& error) {
    return unusable(str("does not start (", explain(error), ")"));
  }
}

std::optional<Opened> replacement;

const Opened& opened() {
  if (replacement) return *replacement;
  static const Opened real = open_module();
  return real;
}

}  // namespace

bool Card::has_sound_fp16() const {
  // CUDA does not say whether a card has tensor cores, so these are known by their names.
  constexpr std::array kWithoutTensorCores{"GTX 16", "MX450",  "MX550", "CMP 30HX",
                                           " T400",  " T500",  " T550", " T600",
                                           " T1000", " T1200", " T2000"};
  const auto is_named = [&](const char* model) { return contains(name, model); };
  return capability != 75 || std::ranges::none_of(kWithoutTensorCores, is_named);
}

std::optional<CudaObstacle> CudaFacts::obstacle_to(const Card& card) const {
  if (card.capability >= oldest_capability) return std::nullopt;
  return CudaObstacle{str("the ", card.name, " is too old for CUDA ", major_version),
                      "Cards from Maxwell to Volta need a build against LibTorch for CUDA 12.6."};
}

std::optional<int> CudaFacts::first_usable(const std::vector<Card>& among) const {
  for (int index = 0; index < std::ssize(among); ++index) {
    if (!obstacle_to(among[index])) return index;
  }
  return std::nullopt;
}

Gpu* gpu() { return opened().obstacle ? nullptr : opened().module; }
std::optional<CudaObstacle> cuda_obstacle() { return opened().obstacle; }
const CudaFacts* cuda_facts() { return opened().module ? &opened().module->facts() : nullptr; }

void use_gpu(Gpu* other) { replacement = other ? std::optional(Opened{other, {}}) : std::nullopt; }

}  // namespace overpaint

#include "backend/nvml.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <utility>
#include <vector>

namespace overpaint {
namespace {

// NVML ships with the driver and its header does not, so these repeat its declarations.
struct NvmlMemory {
  uint64_t total;
  uint64_t free;
  uint64_t used;
};

struct NvmlProcess {
  uint32_t pid;
  uint64_t used;
  uint32_t gpu_instance;
  uint32_t compute_instance;
};

template <class... Arguments>
bool call(const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(find_symbol(name));
  return function && function(arguments...) == 0;
}

bool is_open() {
  static const bool open = !load_library("libnvidia-ml.so.1") && call("nvmlInit_v2");
  return open;
}

/// Null if there is no card with that index.
void* card_at(uint32_t index) {
  void* card = nullptr;
  return call("nvmlDeviceGetHandleByIndex_v2", index, &card) ? card : nullptr;
}

void* card_in_use() {
  if (!gpu()) return card_at(0);
  void* card = nullptr;
  return call("nvmlDeviceGetHandleByPciBusId_v2", gpu()->card().bus.c_str(), &card) ? card
                                                                                    : nullptr;
}

template <class... Card>
std::string text_from(const char* function, Card... card) {
  std::array<char, 96> text{};
  call(function, card..., text.data(), uint32_t{text.size()});
  return text.data();
}

int64_t our_share(void* card, uint64_t total) {
  uint32_t count = 256;
  std::vector<NvmlProcess> processes(count);
  if (!call("nvmlDeviceGetComputeRunningProcesses_v3", card, &count, processes.data())) return 0;
  processes.resize(count);
  for (const NvmlProcess& process : processes) {
    // Where the amount is not known, all of its bits are set.
    if (std::cmp_equal(process.pid, process_id()) && process.used <= total) {
      return static_cast<int64_t>(process.used);
    }
  }
  return 0;
}

}  // namespace

std::optional<Driver> read_driver() {
  if (!is_open()) return std::nullopt;
  Driver driver{text_from("nvmlSystemGetDriverVersion"), 0, {}};
  call("nvmlSystemGetCudaDriverVersion", &driver.cuda_version);
  while (void* card = card_at(driver.cards.size())) {
    int major = 0;
    int minor = 0;
    NvmlMemory memory{};
    call("nvmlDeviceGetCudaComputeCapability", card, &major, &minor);
    call("nvmlDeviceGetMemoryInfo", card, &memory);
    driver.cards.push_back({text_from("nvmlDeviceGetName", card), 10 * major + minor,
                            static_cast<int64_t>(memory.total)});
  }
  return driver;
}

std::optional<CardMemory> read_card_memory() {
  void* card = is_open() ? card_in_use() : nullptr;
  NvmlMemory memory{};
  if (!card || !call("nvmlDeviceGetMemoryInfo", card, &memory)) return std::nullopt;
  return CardMemory{text_from("nvmlDeviceGetName", card),
                    {static_cast<int64_t>(memory.total), static_cast<int64_t>(memory.free)},
                    our_share(card, memory.total)};
}

bool has_nvidia_card(const std::filesystem::path& devices) {
  constexpr std::string_view kNvidia = "0x10de";
  constexpr std::string_view kDisplayClass = "0x03";
  const auto word_in = [](const std::filesystem::path& file) {
    std::string word;
    std::ifstream(file) >> word;
    return word;
  };
  std::error_code missing;
  return std::ranges::any_of(std::filesystem::directory_iterator(devices, missing),
                             [&](const auto& device) {
                               return word_in(device.path() / "vendor") == kNvidia &&
                                      word_in(device.path() / "class").starts_with(kDisplayClass);
                             });
}

}  // namespace overpaint

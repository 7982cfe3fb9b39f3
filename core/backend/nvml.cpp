#include "backend/nvml.h"

#include <array>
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

void* open_first_card() {
  void* card = nullptr;
  const bool opened = !load_library("libnvidia-ml.so.1") && call("nvmlInit_v2") &&
                      call("nvmlDeviceGetHandleByIndex_v2", 0U, &card);
  return opened ? card : nullptr;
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

std::optional<CardMemory> read_card_memory() {
  static void* const card = open_first_card();
  NvmlMemory memory{};
  if (!card || !call("nvmlDeviceGetMemoryInfo", card, &memory)) return std::nullopt;
  std::array<char, 96> name{};
  call("nvmlDeviceGetName", card, name.data(), uint32_t{name.size()});
  return CardMemory{name.data(),
                    {static_cast<int64_t>(memory.total), static_cast<int64_t>(memory.free)},
                    our_share(card, memory.total)};
}

}  // namespace overpaint

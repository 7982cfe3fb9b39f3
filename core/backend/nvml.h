// What NVIDIA's driver says, with or without CUDA. Any thread may ask.
#pragma once

#include "backend/gpu.h"
#include "base/system.h"

namespace overpaint {

struct Driver {
  std::string version;
  /// The newest that it runs: 12020 for CUDA 12.2.
  int cuda_version = 0;
  std::vector<Card> cards;
};

std::optional<Driver> read_driver();

/// Across all programs.
struct CardMemory {
  std::string name;
  MemorySpace space;
  /// This process's share. It is 0 in a container, where the driver knows us by another id.
  int64_t ours = 0;
};

/// Of the selected card or, if CUDA cannot be used, of the first. Nothing if there is none.
std::optional<CardMemory> read_card_memory();

}  // namespace overpaint

// Queries NVIDIA's driver, with or without CUDA. These functions are thread-safe.
#pragma once

#include "backend/gpu.h"
#include "base/system.h"

namespace overpaint {

struct Driver {
  std::string version;
  /// The newest CUDA that the driver supports: 12020 for CUDA 12.2.
  int cuda_version = 0;
  std::vector<Card> cards;
};

std::optional<Driver> read_driver();

/// True if one of the PCI devices is a graphics card from NVIDIA. It needs no driver.
bool has_nvidia_card(const std::filesystem::path& devices = "/sys/bus/pci/devices");

/// A card's memory, as used by all programs together.
struct CardMemory {
  std::string name;
  MemorySpace space;
  /// This process's share. It is 0 in a container, where the driver knows us by another id.
  int64_t ours = 0;
};

/// Reads the selected card or, if CUDA cannot be used, the first. Empty if there is no card.
std::optional<CardMemory> read_card_memory();

}  // namespace overpaint

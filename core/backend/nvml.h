#pragma once

#include "base/system.h"

namespace overpaint {

/// What the driver says of the first card, across all programs.
struct CardMemory {
  std::string name;
  MemorySpace space;
  /// This process's share. It is 0 in a container, where the driver knows us by another id.
  int64_t ours = 0;
};

/// Nothing if there is no driver or no card. Any thread may ask.
std::optional<CardMemory> read_card_memory();

}  // namespace overpaint

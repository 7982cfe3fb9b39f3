// A card of 8 GB that exists only as numbers, which the stand-in NVML reports.
#pragma once

#include <atomic>
#include <cstdint>

namespace overpaint::simulated {

constexpr int64_t kCardBytes = 8'000'000'000;

/// What this process has on the card.
std::atomic<int64_t>& our_bytes();
/// Other programs take what the variable SIMULATED_OTHERS says, or else 1 GB.
int64_t free_bytes();

}  // namespace overpaint::simulated

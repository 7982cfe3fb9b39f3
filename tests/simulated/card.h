// A card of 8 GB that exists only as numbers, which the stand-in NVML reports.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>

namespace overpaint::simulated {

constexpr int64_t kCardBytes = 8'000'000'000;

inline int64_t number_in(const char* variable, int64_t otherwise) {
  const char* text = std::getenv(variable);
  return text ? std::atoll(text) : otherwise;
}

/// The bytes that this process has allocated on the card.
std::atomic<int64_t>& our_bytes();
/// Other programs use SIMULATED_OTHERS bytes, or 1 GB if that variable is not set.
int64_t free_bytes();

}  // namespace overpaint::simulated

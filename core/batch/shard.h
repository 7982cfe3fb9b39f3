#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace overpaint {

/// A fixed part of a job: every `count`th piece, from `index` on.
struct Shard {
  static constexpr int kMostParts = 100'000;

  int index = 0;
  int count = 1;

  /// From "I/N"; the whole job if unset. Throws InputError.
  static Shard parse(const std::optional<std::string>& text);
  bool owns(int64_t piece) const { return piece % count == index; }
  bool is_whole() const { return count == 1; }
  std::string text() const { return std::to_string(index) + "/" + std::to_string(count); }
};

}  // namespace overpaint

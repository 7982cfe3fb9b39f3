#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace overpaint {

/// One of `count` parts of a job. It takes every `count`th piece, starting at `index`.
struct Shard {
  static constexpr int kMaxParts = 100'000;

  int index = 0;
  int count = 1;

  /// Parses "I/N". No text means the whole job. Throws InputError.
  static Shard parse(const std::optional<std::string>& text);
  bool owns(int64_t piece) const { return piece % count == index; }
  bool is_whole() const { return count == 1; }
  std::string text() const { return std::to_string(index) + "/" + std::to_string(count); }
};

}  // namespace overpaint

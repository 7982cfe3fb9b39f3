#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace overpaint {

/// Memory that is in use from the op that writes it to the last that reads it, both included.
struct Lifetime {
  int64_t bytes = 0;
  size_t first = 0;
  size_t last = 0;
};

struct ArenaLayout {
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

/// Gives each value an offset, so that values that are in use at the same time do not overlap.
ArenaLayout lay_out_arena(std::span<const Lifetime> lifetimes);

}  // namespace overpaint

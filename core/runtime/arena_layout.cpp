#include "runtime/arena_layout.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/numbers.h"

namespace overpaint {

// The largest values are placed first, each in the lowest gap that holds it.
ArenaLayout lay_out_arena(std::span<const Lifetime> lifetimes) {
  constexpr int64_t kAlignment = 256;
  std::vector<size_t> order(lifetimes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t at) { return lifetimes[at].bytes; });

  ArenaLayout layout{std::vector<int64_t>(lifetimes.size())};
  std::multimap<int64_t, const Lifetime*> placed;
  for (const size_t index : order) {
    const Lifetime& next = lifetimes[index];
    if (next.bytes == 0) break;
    int64_t offset = 0;
    for (const auto& [start, other] : placed) {
      if (other->last < next.first || other->first > next.last) continue;
      if (offset + next.bytes <= start) break;
      offset = std::max(offset, round_up(start + other->bytes, kAlignment));
    }
    placed.emplace(offset, &next);
    layout.offsets[index] = offset;
    layout.bytes = std::max(layout.bytes, offset + next.bytes);
  }
  return layout;
}

}  // namespace overpaint

#include "batch/shard.h"

#include <cmath>

#include "base/errors.h"

namespace overpaint {

Shard Shard::parse(const std::optional<std::string>& text) {
  if (!text) return {};
  const size_t slash = std::min(text->find('/'), text->size() - 1);
  const double index = parse_number(text->substr(0, slash)).value_or(-1);
  const double count = parse_number(text->substr(slash + 1)).value_or(0);
  if (index < 0 || index >= count || count > kMaxParts || index != std::floor(index) ||
      count != std::floor(count)) {
    throw InputError("The shard must be I/N, with I from 0 to N - 1 and N at most ", kMaxParts,
                     ", not ", *text, ".");
  }
  return {static_cast<int>(index), static_cast<int>(count)};
}

}  // namespace overpaint

// Whether a network fits on its device, and what to quantise it to if it does not.
#pragma once

#include <optional>

#include "backend/target.h"
#include "weights/block_formats.h"
#include "weights/source.h"

namespace overpaint {

/// Room for a step's working memory, and for the program itself.
constexpr int64_t kWorkingBytes = 2'000'000'000;

/// The bytes of weights that fit in `capacity` beside a step's working memory.
int64_t room_for_weights(int64_t capacity);

/// The finest of the usual formats at which the weights take no more than `room`, or else the
/// coarsest. Returns nothing if they fit as they are, or if quantising would save little.
std::optional<BlockFormat> fitting_format(const WeightSource& weights, const Target& target,
                                          int64_t room);

}  // namespace overpaint

#pragma once

#include <optional>

#include "media/framing.h"

namespace overpaint {

/// How much of each pixel is repainted, from 0 to 255.
struct Mask {
  Size size;
  std::vector<uint8_t> levels;
};

/// Returns the bounding box of the masked pixels, or nullopt if there are none.
std::optional<Region> bounds_of(const Mask& mask);

/// Adds a soft edge of `radius` pixels outside the masked area. No pixel's level decreases.
Mask feathered(Mask mask, int radius);

Mask cut(const Mask& mask, Region region, Size scaled_to);

/// Scales `patch` to the region, and blends it in by the mask. Unmasked pixels stay unchanged.
Picture paste(Picture picture, const Picture& patch, Region region, const Mask& mask);

}  // namespace overpaint

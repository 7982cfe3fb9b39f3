#include "media/inpainting_region.h"

#include <cmath>

namespace overpaint {
namespace {

Size padded_size(Region marked, int padding, Size picture) {
  return {std::min(marked.size.width + 2 * padding, picture.width),
          std::min(marked.size.height + 2 * padding, picture.height)};
}

/// The start of a span of `length` that is centred on another span, but stays within the picture.
int centred_start(int start, int own_length, int length, int picture) {
  return std::clamp(start - (length - own_length) / 2, 0, std::max(picture - length, 0));
}

}  // namespace

Size size_for_masked_part(Region marked, int padding, Size picture, int native_side) {
  constexpr double kStep = 32;
  const Size shape = padded_size(marked, padding, picture);
  const double stretch = std::sqrt(std::clamp(1.0 * shape.width / shape.height, 0.5, 2.0));
  const auto rounded = [](double length) {
    return static_cast<int>(std::max(1.0, std::round(length / kStep)) * kStep);
  };
  return {rounded(native_side * stretch), rounded(native_side / stretch)};
}

Region region_around(Region marked, int padding, Size picture, Size painted) {
  const Size padded = padded_size(marked, padding, picture);
  // A small spot that is magnified more than twice shows the model too little around it.
  const Size seen =
      grown_to_shape({std::max(padded.width, std::min(painted.width / 2, picture.width)),
                      std::max(padded.height, std::min(painted.height / 2, picture.height))},
                     painted);
  return {centred_start(marked.left, marked.size.width, seen.width, picture.width),
          centred_start(marked.top, marked.size.height, seen.height, picture.height), seen};
}

}  // namespace overpaint

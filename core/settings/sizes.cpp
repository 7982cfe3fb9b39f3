#include "settings/sizes.h"

#include <algorithm>
#include <cmath>

#include "settings/settings.h"

namespace overpaint {

Size rounded_down(Size size, int step) {
  const auto most = static_cast<int>(find_setting("size").most);
  const auto side = [&](int length) { return std::clamp(length / step * step, step, most); };
  return {side(size.width), side(size.height)};
}

Size automatic_size(Size picture, int native_side, int step) {
  if (!is_too_large(picture, native_side)) return rounded_down(picture, step);
  const double scale =
      1 / std::sqrt(static_cast<double>(picture.area()) / native_side / native_side);
  const auto side = [&](int length) { return static_cast<int>(length * scale + step / 2.0); };
  return rounded_down({side(picture.width), side(picture.height)}, step);
}

}  // namespace overpaint

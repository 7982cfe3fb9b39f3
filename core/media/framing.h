// Brings pictures to another size or shape.
#pragma once

#include "media/picture.h"

namespace overpaint {

/// A part of a picture, which may reach beyond its edges.
struct Region {
  int left = 0;
  int top = 0;
  Size size;
};

/// Beyond the picture, its edge pixels are repeated. Pixels must be whole bytes.
QImage cut(const QImage& image, Region region);
Picture cut(const Picture& picture, Region region, Size scaled_to);

/// Scales the picture until it covers `size`, and cuts what is left over from both sides.
/// A picture that is less than 8 pixels too large is only cut, which keeps it sharp.
Picture cover(const Picture& picture, Size size);

/// `how` is a value of the setting "fit": crop, pad or stretch.
Picture fit(const Picture& picture, Size size, const std::string& how);

/// The smallest size of that shape that holds `size`.
Size grown_to_shape(Size size, Size shape);

}  // namespace overpaint

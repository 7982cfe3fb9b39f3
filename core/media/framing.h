// Crops, pads and scales pictures.
#pragma once

#include "media/picture.h"

namespace overpaint {

/// A part of a picture, which may reach beyond its edges.
struct Region {
  int left = 0;
  int top = 0;
  Size size;
};

/// Crops to a region, repeating the edge pixels beyond the image. It needs at least 8 bits a pixel.
QImage cut(const QImage& image, Region region);
Picture cut(const Picture& picture, Region region, Size scaled_to);

/// Scales the picture to cover `size`, and crops it around its centre. A picture that is less than
/// 8 pixels too large is only cropped, which keeps it sharp.
Picture cover(const Picture& picture, Size size);

/// Resizes to `size`. `how` is a value of the setting "fit": crop, pad or stretch.
Picture fit(const Picture& picture, Size size, const std::string& how);

/// Returns the smallest size that has the aspect ratio of `shape` and contains `size`.
Size grown_to_shape(Size size, Size shape);

}  // namespace overpaint

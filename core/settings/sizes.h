#pragma once

#include "settings/request.h"

namespace overpaint {

/// Rounds the sides down to multiples of `step`, within the limits of the setting `size`.
Size rounded_down(Size size, int step);

/// The size at which a model paints a picture unless the user sets one: the picture's own or, if
/// that is too large, the area that the model was trained on.
Size automatic_size(Size picture, int native_side, int step);

}  // namespace overpaint

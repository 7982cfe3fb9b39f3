#pragma once

#include <ATen/core/Tensor.h>

#include "media/picture.h"

namespace overpaint {

/// The pixels as [1, height, width, 3], from -1 to 1. An alpha plane is a fourth channel.
at::Tensor to_tensor(const Picture& picture);

/// Values beyond -1 and 1 are clipped.
Picture to_picture(const at::Tensor& pixels);

}  // namespace overpaint

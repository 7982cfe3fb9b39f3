#pragma once

#include <ATen/core/Tensor.h>

#include <array>

#include "media/picture.h"

namespace overpaint {

/// The pixels as [1, height, width, 3], from -1 to 1. An alpha plane is a fourth channel.
at::Tensor to_tensor(const Picture& picture);

/// Values beyond -1 and 1 are clipped.
Picture to_picture(const at::Tensor& pixels);

/// The rows that a vision transformer takes: zeros in place of the class token, and then each
/// patch as [channel][y][x]. The pixels are first normalised by the channels' means and deviations.
at::Tensor to_patches(const Picture& picture, int64_t side, std::array<float, 3> mean,
                      std::array<float, 3> deviation);

}  // namespace overpaint

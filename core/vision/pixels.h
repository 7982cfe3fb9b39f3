#pragma once

#include <ATen/core/Tensor.h>

#include <array>

#include "media/picture.h"

namespace overpaint {

/// The pixels as [1, height, width, 3], from -1 to 1. An alpha plane is a fourth channel.
at::Tensor to_tensor(const Picture& picture);

/// Values beyond -1 and 1 are clipped.
Picture to_picture(const at::Tensor& pixels);

inline constexpr std::array kImageNetMean{0.485F, 0.456F, 0.406F};
inline constexpr std::array kImageNetDeviation{0.229F, 0.224F, 0.225F};

/// The pixels as [height, width, 3], normalised by the channels' means and deviations.
at::Tensor normalised_pixels(const Picture& picture, std::array<float, 3> mean,
                             std::array<float, 3> deviation);
/// Cuts such pixels into [1, rows, columns, values], with each patch as [channel][y][x].
at::Tensor cut_into_patches(const at::Tensor& pixels, int64_t side);
/// The rows that a vision transformer takes: zeros in place of the class token, and then the
/// normalised patches.
at::Tensor to_patches(const Picture& picture, int64_t side, std::array<float, 3> mean,
                      std::array<float, 3> deviation);

}  // namespace overpaint

#include "vision/pixels.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

namespace overpaint {

at::Tensor to_tensor(const Picture& picture) {
  const auto plane = [&](const std::vector<uint8_t>& values) {
    return at::tensor(at::ArrayRef(values)).view({1, picture.size.height, picture.size.width, -1});
  };
  const at::Tensor bytes = picture.alpha.empty()
                               ? plane(picture.rgb)
                               : at::cat({plane(picture.rgb), plane(picture.alpha)}, 3);
  return bytes.to(at::kFloat).div_(255).mul_(2).sub_(1);
}

Picture to_picture(const at::Tensor& pixels) {
  const at::Tensor bytes = pixels.div(2).add_(0.5).clamp_(0, 1).mul_(255).round_().to(at::kByte);
  const auto plane = [&](int64_t first, int64_t end) {
    const at::Tensor values = bytes.slice(3, first, end).contiguous();
    return std::vector(values.const_data_ptr<uint8_t>(),
                       values.const_data_ptr<uint8_t>() + values.numel());
  };
  return {{static_cast<int>(pixels.size(2)), static_cast<int>(pixels.size(1))},
          plane(0, 3),
          plane(3, 4)};
}

at::Tensor normalised_pixels(const Picture& picture, std::array<float, 3> mean,
                             std::array<float, 3> deviation) {
  return at::tensor(at::ArrayRef(picture.rgb))
      .view({picture.size.height, picture.size.width, 3})
      .div(255)
      .sub(at::tensor(at::ArrayRef<float>(mean)))
      .div(at::tensor(at::ArrayRef<float>(deviation)));
}

at::Tensor cut_into_patches(const at::Tensor& pixels, int64_t side) {
  return pixels.unflatten(1, {-1, side})
      .unflatten(0, {-1, side})
      .permute({0, 2, 4, 1, 3})
      .flatten(2)
      .unsqueeze(0);
}

at::Tensor to_patches(const Picture& picture, int64_t side, std::array<float, 3> mean,
                      std::array<float, 3> deviation) {
  const at::Tensor patches = cut_into_patches(normalised_pixels(picture, mean, deviation), side)
                                 .flatten(1, 2)
                                 .unsqueeze(1);
  return at::cat({patches.new_zeros({1, 1, 1, patches.size(3)}), patches}, 2);
}

}  // namespace overpaint

#include "pipelines/pixels.h"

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
  return bytes.div(255).mul(2).sub(1);
}

Picture to_picture(const at::Tensor& pixels) {
  const at::Tensor bytes = pixels.div(2).add(0.5).clamp(0, 1).mul(255).round().to(at::kByte);
  const auto plane = [&](int64_t first, int64_t end) {
    const at::Tensor values = bytes.slice(3, first, end).contiguous();
    return std::vector(values.const_data_ptr<uint8_t>(),
                       values.const_data_ptr<uint8_t>() + values.numel());
  };
  return {{static_cast<int>(pixels.size(2)), static_cast<int>(pixels.size(1))},
          plane(0, 3),
          plane(3, 4)};
}

}  // namespace overpaint

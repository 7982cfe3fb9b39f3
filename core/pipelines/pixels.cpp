#include "pipelines/pixels.h"

#include <ATen/ops/tensor.h>

namespace overpaint {

at::Tensor to_tensor(const Picture& picture) {
  const at::Tensor bytes = at::tensor(at::ArrayRef(picture.rgb));
  return bytes.view({1, picture.size.height, picture.size.width, 3}).div(255).mul(2).sub(1);
}

Picture to_picture(const at::Tensor& pixels) {
  const at::Tensor bytes =
      pixels.div(2).add(0.5).clamp(0, 1).mul(255).round().to(at::kByte).contiguous();
  const uint8_t* first = bytes.const_data_ptr<uint8_t>();
  return {{static_cast<int>(pixels.size(2)), static_cast<int>(pixels.size(1))},
          {first, first + bytes.numel()}};
}

}  // namespace overpaint

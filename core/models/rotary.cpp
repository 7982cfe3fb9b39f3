#include "models/rotary.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

#include <cmath>

namespace overpaint {

void Positions::add(std::initializer_list<int64_t> position, int64_t count) {
  std::vector<double> padded(position.begin(), position.end());
  padded.resize(axis_widths_.size());
  for (; count > 0; --count) coordinates_.insert(coordinates_.end(), padded.begin(), padded.end());
}

void Positions::add_picture(int64_t frame, int64_t height, int64_t width, int64_t top,
                            int64_t left) {
  for (int64_t index = 0; index < height * width; ++index)
    add({frame, top + index / width, left + index % width});
}

at::Tensor Positions::angles() const {
  const at::Tensor coordinates = at::tensor(coordinates_).view({size(), -1});
  std::vector<at::Tensor> by_axis;
  by_axis.reserve(axis_widths_.size());
  for (const int width : axis_widths_)
    by_axis.push_back(
        coordinates.select(1, std::ssize(by_axis)).outer(rotary_frequencies(width, theta_)));
  return at::cat(by_axis, 1);
}

at::Tensor rotary_frequencies(int width, double theta) {
  return at::arange(0, width, 2, at::kDouble).mul(-std::log(theta) / width).exp();
}

at::Tensor rotation_table(const at::Tensor& angles, bool rotates_halves) {
  const at::Tensor by_channel =
      rotates_halves ? angles.repeat({1, 2}) : angles.repeat_interleave(2, 1);
  return at::cat({by_channel.cos(), by_channel.sin()}, 1)
      .to(at::kFloat)
      .view({1, 1, angles.size(0), -1});
}

}  // namespace overpaint

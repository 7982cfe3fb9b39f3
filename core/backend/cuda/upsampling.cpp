#include "backend/cuda/upsampling.h"

#include <ATen/ops/cat.h>

namespace overpaint {
namespace {

/// Two of three neighbours in the enlarged picture are one pixel of the small one.
at::Tensor merge_taps(const at::Tensor& window, int64_t axis, bool odd) {
  const std::vector<at::Tensor> taps = window.split(1, axis);
  return odd ? at::cat({taps[0].add(taps[1]), taps[2]}, axis)
             : at::cat({taps[0], taps[1].add(taps[2])}, axis);
}

}  // namespace

at::Tensor upsampling_taps(const at::Tensor& window, int64_t phase) {
  return merge_taps(merge_taps(window, 2, phase / 2 == 1), 3, phase % 2 == 1);
}

}  // namespace overpaint

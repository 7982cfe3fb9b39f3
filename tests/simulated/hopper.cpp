#include "simulated/hopper.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include "backend/cuda/hopper_sizes.h"

namespace overpaint::simulated {
namespace {

using at::Tensor;

at::ScalarType type_of(cuda::Element element) {
  TORCH_CHECK(element != cuda::Element::Fp32);
  return element == cuda::Element::Fp16 ? at::kHalf : at::kBFloat16;
}

void* aligned_for_tma(const void* data) {
  TORCH_CHECK(reinterpret_cast<uintptr_t>(data) % 16 == 0);
  return const_cast<void*>(data);
}

}  // namespace

void run(const cuda::hopper::Convolution& work) {
  const Shape& shape = work.output_shape;
  TORCH_CHECK(shape.channels % 8 == 0 && work.input_shape.channels % 8 == 0);
  TORCH_CHECK(work.tiling.splits == 1 || (work.partials && !work.gated));
  const auto nchw = [&](const void* data, const Shape& sizes) {
    return at::from_blob(aligned_for_tma(data), sizes.sizes(), type_of(work.element))
        .permute({0, 3, 1, 2});
  };
  const int64_t step = work.upsample ? 2 : 1;
  const int64_t window = work.upsample ? 2 : work.window;
  const int64_t channels = shape.channels * (work.gated ? 2 : 1);
  const Tensor input = at::constant_pad_nd(nchw(work.input, work.input_shape).to(at::kFloat),
                                           {work.padding, 1, work.padding, 1});
  const Tensor windows =
      nchw(work.weight, {step * step * channels, window, window, work.input_shape.channels});
  const Tensor sums = input.new_empty({shape.batch, channels, shape.height, shape.width});
  for (int64_t phase = 0; phase < step * step; ++phase) {
    const Tensor part =
        at::conv2d(input.slice(2, phase / 2).slice(3, phase % 2),
                   windows.narrow(0, phase * channels, channels).to(at::kFloat), {}, work.stride);
    sums.slice(2, phase / 2, {}, step)
        .slice(3, phase % 2, {}, step)
        .copy_(part.narrow(2, 0, shape.height / step).narrow(3, 0, shape.width / step));
  }
  if (work.bias) sums.add_(nchw(work.bias, {.channels = channels}));
  const Tensor result = work.gated ? sums.chunk(2, 1)[0].mul(at::gelu(sums.chunk(2, 1)[1])) : sums;
  if (work.addend) {
    result.add_(nchw(work.addend,
                     work.addend_per_batch ? Shape{shape.batch, 1, 1, shape.channels} : shape));
  }
  nchw(work.output, shape).copy_(result);
}

void run(const cuda::hopper::Attention& work) {
  TORCH_CHECK(std::ranges::count(cuda::hopper::kHeadWidths, work.head_width) > 0);
  const auto by_head = [&](const cuda::hopper::Attention::Tokens& tokens) {
    return at::from_blob(aligned_for_tma(tokens.data),
                         {work.batch, work.heads, tokens.count, work.head_width},
                         {int64_t{tokens.count} * tokens.stride, work.head_width, tokens.stride, 1},
                         type_of(work.element));
  };
  by_head({work.output, work.queries.count, work.heads * work.head_width})
      .copy_(at::scaled_dot_product_attention(by_head(work.queries).to(at::kFloat),
                                              by_head(work.keys).to(at::kFloat),
                                              by_head(work.values).to(at::kFloat)));
}

}  // namespace overpaint::simulated

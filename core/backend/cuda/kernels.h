#pragma once

#include "backend/backend.h"
#include "backend/gpu.h"

namespace overpaint::cuda {

struct Binding {
  Gpu& gpu;
  at::ScalarType type;
  PackedWeights& weights;

  at::Tensor plain(const Weight& weight) const { return weights.get(weight, plain_packing(type)); }
};

Kernel product_kernel(const op::Conv& conv, int rank, const Binding& binding);
Kernel conv_kernel(const op::Conv& conv, const Binding& binding);
Kernel group_norm_kernel(const op::GroupNorm& norm, int split_pixels, const Binding& binding);
Kernel layer_norm_kernel(const op::LayerNorm& norm, const Binding& binding);
Kernel concat_kernel();

/// LibTorch's attention, kept from the back ends that it would prefer to the one named. They all
/// keep the scores in fp32, so SD 2.1's do not overflow.
Kernel attention_kernel(const std::string& name, Kernel reference);

}  // namespace overpaint::cuda

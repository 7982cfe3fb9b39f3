#pragma once

#include "backend/backend.h"
#include "backend/gpu.h"

namespace overpaint::cuda {

/// The card, the element type and the weights that a kernel uses.
struct Binding {
  Gpu& gpu;
  at::ScalarType type;
  PackedWeights& weights;

  at::Tensor plain(const Weight& weight) const { return weights.get(weight, plain_packing(type)); }
  /// An undefined tensor if the convolution has no bias.
  at::Tensor bias_of(const op::Conv& conv) const;
  /// The weight, channels-last. For an upsampling, the 2x2 windows of the four phases in turn.
  at::Tensor window_of(const op::Conv& conv) const;
};

/// Null for an undefined tensor.
const void* address_of(const at::Tensor& x);
/// The address of a call's input, or null if it has no such input.
const void* address_of_input(const KernelCall& call, size_t index);
Element element_of(const at::Tensor& x);
Rows rows_of(const at::Tensor& input, const at::Tensor& output);
/// A convolution's second input, or an undefined tensor.
at::Tensor addend_of(const KernelCall& call);

/// Runs a convolution whole or, if its input or result exceeds `most_elements`, in bands of rows.
/// Most of cuDNN's kernels count elements in 32 bits.
void convolve_in_bands(Gpu& gpu, const GpuConvolution& work, int64_t most_elements = INT32_MAX);

Kernel matmul_kernel(const op::Conv& conv, const Binding& binding, int rank);
Kernel conv_kernel(const op::Conv& conv, const Binding& binding);
Kernel concat_kernel(const Binding& binding);
Kernel gate_kernel(const Binding& binding);

/// False for groups too wide for one block of threads.
bool can_normalise_groups(const op::GroupNorm& norm, const Shape& shape, Element element);
Kernel group_norm_kernel(const op::GroupNorm& norm, const Binding& binding, int split_pixels);
Kernel layer_norm_kernel(const op::LayerNorm& norm, const Binding& binding);
Kernel rms_norm_kernel(const op::RmsNorm& norm, const Binding& binding);
Kernel ada_layer_norm_kernel(const op::AdaLayerNorm& norm, const Binding& binding);
Kernel qk_norm_kernel(const op::QkNorm& norm, const Binding& binding);

/// LibTorch's implementations of attention, in the order that it prefers them. All keep the scores
/// in fp32, so SD 2.1's do not overflow.
enum class Sdpa : uint8_t { Cudnn, Flash, Efficient };

/// The reference attention, with the implementations before `method` switched off.
Kernel sdpa_kernel(const Node& node, Sdpa method, const Binding& binding);

Kernel hopper_conv_kernel(const op::Conv& conv, const hopper::Tiling& tiling,
                          const Binding& binding);
Kernel hopper_attention_kernel(const op::Attention& attention, const Binding& binding);

}  // namespace overpaint::cuda

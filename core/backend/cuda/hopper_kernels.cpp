// Our own products and attention, for compute capability 9.0.
#include "backend/cuda/kernels.h"

namespace overpaint::cuda {

Kernel hopper_conv_kernel(const op::Conv& conv, const hopper::Tiling& tiling,
                          const Binding& binding) {
  return [conv, tiling, gpu = &binding.gpu, weight = binding.window_of(conv),
          bias = binding.bias_of(conv)](const KernelCall& call) {
    const auto shape_of = [](const at::Tensor& x) {
      return Shape{x.size(0), x.size(1), x.size(2), x.size(3)};
    };
    const at::Tensor addend = addend_of(call);
    at::Tensor partials;
    if (tiling.splits > 1) {
      partials = call.output.new_empty({tiling.splits, call.output.numel()}, at::kFloat);
    }
    gpu->launch(hopper::Convolution{
        .element = element_of(call.output),
        .input_shape = shape_of(call.inputs[0]),
        .output_shape = shape_of(call.output),
        .input = address_of(call.inputs[0]),
        .weight = address_of(weight),
        .bias = address_of(bias),
        .addend = address_of(addend),
        .output = call.output.data_ptr(),
        .window = conv.kernel,
        .stride = conv.stride,
        .padding = conv.padding,
        .upsample = conv.upsample,
        .gated = conv.activation == Activation::Geglu,
        .addend_per_batch = addend.defined() && addend.sizes() != call.output.sizes(),
        .tiling = tiling,
        .partials = partials.defined() ? partials.data_ptr<float>() : nullptr});
  };
}

Kernel hopper_attention_kernel(const op::Attention& attention, const Binding& binding) {
  return [heads = attention.heads, gpu = &binding.gpu](const KernelCall& call) {
    const std::vector<at::Tensor> operands = attention_operands(call.inputs);
    const auto stride = static_cast<int>(call.inputs[0].size(3));
    const auto tokens_of = [&](const at::Tensor& x) {
      return hopper::Attention::Tokens{address_of(x), static_cast<int>(x.size(1) * x.size(2)),
                                       stride};
    };
    gpu->launch(hopper::Attention{element_of(call.output), tokens_of(operands[0]),
                                  tokens_of(operands[1]), tokens_of(operands[2]),
                                  call.output.data_ptr(), static_cast<int>(call.output.size(0)),
                                  heads, static_cast<int>(call.output.size(3) / heads)});
  };
}

}  // namespace overpaint::cuda

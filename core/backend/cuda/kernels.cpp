#include "backend/cuda/kernels.h"

#include <ATen/Context.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <c10/util/ScopeExit.h>

#include "backend/quantised_weight.h"
#include "backend/reference/reference.h"

namespace overpaint::cuda {
namespace {

using at::Tensor;

/// Where the sums go before the epilogue: the result itself, if they have its shape.
Tensor buffer_for_sums(const op::Conv& conv, const Tensor& output) {
  const int64_t channels = conv.weight.shape[0];
  if (conv.upsample) {
    return output.new_empty(
        {output.size(0), output.size(1) / 2 + 1, output.size(2) / 2 + 1, 4 * channels});
  }
  if (channels == output.size(3)) return output;
  return output.new_empty({output.size(0), output.size(1), output.size(2), channels});
}

Epilogue epilogue_of(const op::Conv& conv, const Tensor& sums, const Tensor& bias,
                     const KernelCall& call) {
  const bool has_slopes = conv.activation == Activation::Prelu;
  const Tensor addend = has_slopes ? Tensor() : addend_of(call);
  return {rows_of(sums, call.output),
          address_of(bias),
          conv.activation,
          address_of(addend),
          addend.defined() && addend.sizes() != call.output.sizes(),
          conv.upsample ? static_cast<int>(call.output.size(2)) : 0,
          address_of_input(call, 2),
          true,
          has_slopes ? address_of_input(call, 1) : nullptr};
}

/// Two of three neighbours in the enlarged picture are one pixel of the small one.
Tensor merge_taps(const Tensor& window, int64_t axis, bool odd) {
  const std::vector<Tensor> taps = window.split(1, axis);
  return odd ? at::cat({taps[0].add(taps[1]), taps[2]}, axis)
             : at::cat({taps[0], taps[1].add(taps[2])}, axis);
}

/// Upsampling and a 3x3 window are exactly four 2x2 windows, which take 2.25 times fewer
/// multiplications. Each window makes the pixels of one phase, 2 * (row % 2) + column % 2, and all
/// four run as one convolution with four times the channels.
Packing phase_packing(at::ScalarType type) {
  return {"phases side by side", [type](const Tensor& window) {
            std::vector<Tensor> phases(4);
            for (int phase = 0; phase < 4; ++phase) {
              phases[phase] = merge_taps(merge_taps(window, 2, phase / 2 == 1), 3, phase % 2 == 1);
            }
            return plain_packing(type).apply(at::cat(phases));
          }};
}

/// Only the one weight that is being multiplied is wide at a time. The LoRAs' side branch is added
/// to the sums by two thin products.
void multiply_quantised(Gpu& gpu, const QuantisedWeight& stored, Product product) {
  const int64_t rows = stored.parts().front().rows;
  product.weight = product.input.new_empty({product.output.size(1), product.input.size(1)});
  for (int64_t first = 0; const QuantisedRows& part : stored.parts()) {
    const Tensor wide = product.weight.narrow(0, first, rows);
    gpu.launch(Dequantise{{nullptr, wide.data_ptr(), element_of(wide), 1, static_cast<int>(rows),
                           static_cast<int>(part.columns)},
                          part});
    first += rows;
  }
  gpu.multiply(product);
  if (stored.rank() == 0) return;
  const Tensor low_rank = product.input.new_empty({product.input.size(0), stored.rank()});
  gpu.multiply({product.input, stored.down(), {}, {}, low_rank});
  gpu.multiply({low_rank, stored.up(), {}, product.output, product.output});
}

/// Runs products with the layer's weight in place of Product::weight.
std::function<void(Product)> multiplier(const op::Conv& conv, const Binding& binding) {
  if (const auto stored = QuantisedWeight::of(conv, binding.weights, binding.type))
    return std::bind_front(multiply_quantised, std::ref(binding.gpu), *stored);
  return [gpu = &binding.gpu, weight = binding.plain(conv.weight).flatten(1)](Product product) {
    product.weight = weight;
    gpu->multiply(product);
  };
}

}  // namespace

Tensor Binding::bias_of(const op::Conv& conv) const {
  return conv.bias ? plain(*conv.bias) : Tensor();
}

Tensor Binding::window_of(const op::Conv& conv) const {
  return conv.upsample ? weights.get(conv.weight, phase_packing(type)) : plain(conv.weight);
}

const void* address_of(const Tensor& x) { return x.defined() ? x.const_data_ptr() : nullptr; }

const void* address_of_input(const KernelCall& call, size_t index) {
  return index < call.inputs.size() ? address_of(call.inputs[index]) : nullptr;
}

Element element_of(const Tensor& x) {
  if (x.scalar_type() == at::kFloat) return Element::Fp32;
  return x.scalar_type() == at::kHalf ? Element::Fp16 : Element::Bf16;
}

Rows rows_of(const Tensor& input, const Tensor& output) {
  return {input.const_data_ptr(),
          output.data_ptr(),
          element_of(output),
          static_cast<int>(output.size(0)),
          static_cast<int>(output.size(1) * output.size(2)),
          static_cast<int>(output.size(3))};
}

Tensor addend_of(const KernelCall& call) {
  return call.inputs.size() > 1 ? call.inputs[1] : Tensor();
}

Kernel matmul_kernel(const op::Conv& conv, const Binding& binding, int rank) {
  return [conv, rank, gpu = &binding.gpu, multiply = multiplier(conv, binding),
          bias = binding.bias_of(conv)](const KernelCall& call) {
    const Tensor input = call.inputs[0].flatten(0, 2);
    const Tensor addend = addend_of(call);
    const bool has_gate = call.inputs.size() > 2;
    if (conv.activation == Activation::None && !has_gate &&
        (!addend.defined() || addend.sizes() == call.output.sizes())) {
      multiply({input,
                {},
                bias,
                addend.defined() ? addend.flatten(0, 2) : addend,
                call.output.flatten(0, 2),
                rank});
      return;
    }
    const Tensor sums = buffer_for_sums(conv, call.output);
    multiply({input, {}, bias, {}, sums.flatten(0, 2), rank});
    gpu->launch(epilogue_of(conv, sums, {}, call));
  };
}

Kernel conv_kernel(const op::Conv& conv, const Binding& binding) {
  return [conv, gpu = &binding.gpu, weight = binding.window_of(conv),
          bias = binding.bias_of(conv)](const KernelCall& call) {
    Tensor input = call.inputs[0];
    // cuDNN pads both sides alike, and the VAE's downsamplers pad only right and below.
    if (conv.stride == 2 && conv.padding == 0)
      input = at::constant_pad_nd(input, {0, 0, 0, 1, 0, 1});
    const Tensor sums = buffer_for_sums(conv, call.output);
    convolve_in_bands(*gpu, {input.permute({0, 3, 1, 2}), weight, sums.permute({0, 3, 1, 2}),
                             conv.stride, conv.padding});
    gpu->launch(epilogue_of(conv, sums, bias, call));
  };
}

Kernel concat_kernel(const Binding& binding) {
  return [gpu = &binding.gpu](const KernelCall& call) {
    gpu->launch(Concat{rows_of(call.inputs[0], call.output), address_of(call.inputs[1]),
                       static_cast<int>(call.inputs[0].size(3))});
  };
}

Kernel gate_kernel(const Binding& binding) {
  return [gpu = &binding.gpu](const KernelCall& call) {
    gpu->launch(Epilogue{rows_of(call.inputs[0], call.output), nullptr, Activation::None,
                         address_of_input(call, 2), false, 0, address_of(call.inputs[1]),
                         call.inputs[1].sizes() != call.output.sizes()});
  };
}

Kernel sdpa_kernel(const Node& node, Sdpa method, const Binding& binding) {
  return [method, reference = reference_kernel(node, binding.type, binding.weights)](
             const KernelCall& call) {
    const auto allow = [](bool by_cudnn, bool by_flash) {
      at::globalContext().setSDPUseCuDNN(by_cudnn);
      at::globalContext().setSDPUseFlash(by_flash);
    };
    allow(method == Sdpa::Cudnn, method != Sdpa::Efficient);
    const auto restore = c10::make_scope_exit([&] { allow(true, true); });
    reference(call);
  };
}

}  // namespace overpaint::cuda

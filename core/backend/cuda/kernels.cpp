#include "backend/cuda/kernels.h"

#include <ATen/Context.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <c10/util/ScopeExit.h>

#include "backend/cuda/upsampling.h"

namespace overpaint::cuda {
namespace {

using at::Tensor;

const void* address_of(const Tensor& x) { return x.defined() ? x.const_data_ptr() : nullptr; }
Tensor addend_of(const KernelCall& call) {
  return call.inputs.size() > 1 ? call.inputs[1] : Tensor();
}

Rows rows_of(const Tensor& input, const Tensor& output) {
  const Element element = output.scalar_type() == at::kFloat  ? Element::Fp32
                          : output.scalar_type() == at::kHalf ? Element::Fp16
                                                              : Element::Bf16;
  return {input.const_data_ptr(),
          output.data_ptr(),
          element,
          static_cast<int>(output.size(0)),
          static_cast<int>(output.size(1) * output.size(2)),
          static_cast<int>(output.size(3))};
}

/// Where the sums go before the epilogue: the result itself, if they have its shape.
Tensor room_for_sums(const op::Conv& conv, const Tensor& output) {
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
  const Tensor addend = addend_of(call);
  return {rows_of(sums, call.output),
          address_of(bias),
          conv.activation,
          address_of(addend),
          addend.defined() && addend.sizes() != call.output.sizes(),
          conv.upsample ? static_cast<int>(call.output.size(2)) : 0};
}

/// All four phases come from one 2x2 convolution with four times the channels.
Packing phase_packing(at::ScalarType type) {
  return {"phases side by side", [type](const Tensor& window) {
            std::vector<Tensor> phases(4);
            for (int phase = 0; phase < 4; ++phase) phases[phase] = upsampling_taps(window, phase);
            return plain_packing(type).apply(at::cat(phases));
          }};
}

}  // namespace

Kernel product_kernel(const op::Conv& conv, int rank, const Binding& binding) {
  return [conv, rank, gpu = &binding.gpu, weight = binding.plain(conv.weight).flatten(1),
          bias = conv.bias ? binding.plain(*conv.bias) : Tensor()](const KernelCall& call) {
    const Tensor input = call.inputs[0].flatten(0, 2);
    const Tensor addend = addend_of(call);
    if (conv.activation == Activation::None &&
        (!addend.defined() || addend.sizes() == call.output.sizes())) {
      gpu->multiply({input, weight, bias, addend.defined() ? addend.flatten(0, 2) : addend,
                     call.output.flatten(0, 2), rank});
      return;
    }
    const Tensor sums = room_for_sums(conv, call.output);
    gpu->multiply({input, weight, bias, {}, sums.flatten(0, 2), rank});
    gpu->launch(epilogue_of(conv, sums, {}, call));
  };
}

Kernel conv_kernel(const op::Conv& conv, const Binding& binding) {
  const Packing packing = (conv.upsample ? phase_packing : plain_packing)(binding.type);
  return [conv, gpu = &binding.gpu, weight = binding.weights.get(conv.weight, packing),
          bias = conv.bias ? binding.plain(*conv.bias) : Tensor()](const KernelCall& call) {
    Tensor input = call.inputs[0];
    // cuDNN pads both sides alike, and the VAE's downsamplers pad only the far ones.
    if (conv.stride == 2 && conv.padding == 0)
      input = at::constant_pad_nd(input, {0, 0, 0, 1, 0, 1});
    const Tensor sums = room_for_sums(conv, call.output);
    gpu->convolve({input.permute({0, 3, 1, 2}), weight, sums.permute({0, 3, 1, 2}), conv.stride,
                   conv.padding});
    gpu->launch(epilogue_of(conv, sums, bias, call));
  };
}

Kernel group_norm_kernel(const op::GroupNorm& norm, int split_pixels, const Binding& binding) {
  return [norm, split_pixels, gpu = &binding.gpu, scale = binding.plain(norm.scale),
          bias = binding.plain(norm.bias)](const KernelCall& call) {
    Rows rows = rows_of(call.inputs[0], call.output);
    rows.split_pixels = split_pixels;
    Tensor own;
    Tensor& statistics = call.statistics ? *call.statistics : own;
    Tensor partials;
    if (!statistics.defined()) {
      statistics = scale.new_empty({rows.batch, norm.groups, 2}, at::kDouble);
      partials = scale.new_empty({rows.batch, rows.splits(), rows.channels, 2}, at::kFloat);
    }
    gpu->launch(GroupNorm{rows, address_of(scale), address_of(bias), norm.groups,
                          static_cast<float>(norm.epsilon), norm.silu,
                          statistics.data_ptr<double>(),
                          partials.defined() ? partials.data_ptr<float>() : nullptr});
  };
}

Kernel layer_norm_kernel(const op::LayerNorm& norm, const Binding& binding) {
  return
      [epsilon = static_cast<float>(norm.epsilon), gpu = &binding.gpu,
       scale = binding.plain(norm.scale), bias = binding.plain(norm.bias)](const KernelCall& call) {
        gpu->launch(LayerNorm{rows_of(call.inputs[0], call.output), address_of(scale),
                              address_of(bias), epsilon});
      };
}

Kernel concat_kernel() {
  return
      [](const KernelCall& call) { at::cat_out(call.output, {call.inputs[0], call.inputs[1]}, 3); };
}

Kernel attention_kernel(const std::string& name, Kernel reference) {
  return [cudnn = name == "cudnn_sdpa", flash = name != "efficient_sdpa",
          reference = std::move(reference)](const KernelCall& call) {
    const auto allow = [](bool by_cudnn, bool by_flash) {
      at::globalContext().setSDPUseCuDNN(by_cudnn);
      at::globalContext().setSDPUseFlash(by_flash);
    };
    allow(cudnn, flash);
    const auto restore = c10::make_scope_exit([&] { allow(true, true); });
    reference(call);
  };
}

}  // namespace overpaint::cuda

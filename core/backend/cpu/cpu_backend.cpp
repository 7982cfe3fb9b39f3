#include "backend/cpu/cpu_backend.h"

#include <omp.h>

#include "backend/copy_kernels.h"
#include "backend/cpu/kernels.h"
#include "backend/fast_kernel.h"
#include "backend/kernel_check.h"

namespace overpaint::cpu {
namespace {

using Kernels = std::vector<FastKernel<Binding>>;

/// The CPU's kernels for each op, with the likeliest to be fastest first.
struct KernelTable {
  const Shape& shape;
  Precision precision;
  bool has_amx;

  /// These ops run on the reference kernel.
  template <
      OneOf<op::Input, op::Activate, op::Add, op::Upsample, op::Embed, op::Sinusoid, op::Pick,
            op::Parameter, op::Reshape, op::Transpose, op::PadTokens, op::Patchify, op::Unpatchify,
            op::AverageDown, op::RepeatUp, op::Interpolate, op::WindowAttention>
          Kind>
  Kernels operator()(const Kind&) const {
    return {};
  }

  Kernels operator()(const op::Conv& conv) const {
    Kernels kernels{
        {"direct", std::bind_front(direct_kernel, std::cref(conv)), {kMaxBlockRows, 48, 96}}};
    if (has_amx && amx_can_run(conv)) {
      // A few rows are bound by reading the weights, and would be padded to a whole block.
      kernels.insert(shape.rows() > kTileRows ? kernels.begin() : kernels.end(),
                     {"amx", std::bind_front(amx_kernel, std::cref(conv)), {384, 128, 256, 512}});
    }
    if (winograd_can_run(conv)) {
      kernels.insert(
          winograd_pays(conv) ? kernels.begin() : kernels.end(),
          {"winograd", std::bind_front(winograd_kernel, std::cref(conv)), {96, 12, 24, 48, 144}});
    }
    // This comes first at every size, since another kernel would need a second packing of the
    // weights.
    if (has_amx && amx_can_convolve(conv)) {
      kernels.insert(
          kernels.begin(),
          {"amx_conv", std::bind_front(amx_conv_kernel, std::cref(conv)), {1024, 512, 1536}});
    }
    return kernels;
  }

  /// Winograd's transforms cost more than they save unless enough patches and channels share them.
  bool winograd_pays(const op::Conv& conv) const {
    const int64_t channels = std::min(conv.weight.shape[0], conv.weight.shape[1]);
    const bool is_large = shape.rows() >= 1 << 14;
    return channels >= (conv.upsample ? 16 : is_large ? 28 : 64) && shape.rows() >= 128;
  }

  Kernels operator()(const op::Attention& attention) const {
    Kernels kernels{
        {"blocked_attention", std::bind_front(attention_kernel, attention), {96, 48, 192}}};
    if (precision == Precision::Int16) {
      // Quantising the keys pays only if many queries share them. A language model's keys have
      // outliers, which int16 would blur.
      const bool pays = shape.pixels() >= 512 && !attention.causal;
      kernels.insert(
          pays ? kernels.begin() : kernels.end(),
          {"int16_attention", std::bind_front(integer_attention_kernel, attention), {96, 48, 192}});
    }
    if (has_amx)
      kernels.insert(
          kernels.begin(),
          {"amx_attention", std::bind_front(amx_attention_kernel, attention), {192, 64, 128}});
    return kernels;
  }

  Kernels operator()(const op::MaskedAttention& attention) const {
    return (*this)(op::Attention{attention.heads});
  }

  Kernels operator()(const op::GroupNorm& norm) const {
    return {{"group_norm", [&](const Binding& to, int) { return group_norm_kernel(norm, to); }}};
  }

  Kernels operator()(const op::LayerNorm& norm) const {
    return {{"layer_norm", [&](const Binding& to, int) { return layer_norm_kernel(norm, to); }}};
  }

  Kernels operator()(const op::RmsNorm& norm) const {
    return {{"rms_norm", [&](const Binding& to, int) { return rms_norm_kernel(norm, to); }}};
  }

  Kernels operator()(const op::AdaLayerNorm& norm) const {
    return {{"ada_layer_norm",
             [&](const Binding& to, int) { return ada_layer_norm_kernel(norm, to); }}};
  }

  Kernels operator()(const op::QkNorm& norm) const {
    return {{"qk_norm", [&](const Binding& to, int) { return qk_norm_kernel(norm, to); }}};
  }

  Kernels operator()(const op::Gate&) const {
    return {{"gate", [](const Binding& to, int) { return gate_kernel(to); }}};
  }

  Kernels operator()(const op::JoinTokens&) const {
    return {{"join_tokens", [](const Binding&, int) { return join_tokens_kernel(); }}};
  }

  Kernels operator()(const op::Slice& slice) const {
    return {{"slice", [&](const Binding&, int) { return slice_kernel(slice); }}};
  }

  Kernels operator()(const op::Concat&) const {
    return {{"concat", [](const Binding&, int) { return concat_kernel(); }}};
  }
};

Kernels kernels_for(const Node& node, Precision precision, const AmxRoutines* amx) {
  return std::visit(KernelTable{node.shape, precision, amx != nullptr}, node.op);
}

}  // namespace

CpuBackend::CpuBackend(const Target& target, const InstructionSet& instructions)
    : Backend(target),
      hardware_(std::string("cpu ").append(instructions.name)),
      routines_(target.precision == Precision::Bf16 ? instructions.routines->bf16
                                                    : instructions.routines->fp32),
      amx_(target.precision == Precision::Bf16 ? instructions.amx : nullptr) {
  check_kernels(trial_graph());
  // AMX takes only widths that are whole blocks.
  if (amx_) check_kernels(trial_graph(3 * kAmxBlock, 2 * kAmxBlock));
}

std::string CpuBackend::conditions() const {
  return str(Backend::conditions(), ", ", counted(omp_get_max_threads(), "thread"));
}

Texts CpuBackend::candidates(const Node& node) const {
  return names_of(kernels_for(node, target().precision, amx_));
}

Kernel CpuBackend::bind_fast(const Node& node, std::string_view kernel,
                             PackedWeights& weights) const {
  const at::ScalarType type = tensor_options(target()).dtype().toScalarType();
  return bind_named(kernels_for(node, target().precision, amx_), kernel,
                    {routines_, target().precision, type, weights, scratch_, amx_});
}

}  // namespace overpaint::cpu

#include "backend/cpu/cpu_backend.h"

#include "backend/cpu/kernels.h"
#include "backend/kernel_check.h"

namespace overpaint::cpu {
namespace {

bool winograd_can_run(const op::Conv& conv) {
  return conv.kernel == 3 && conv.stride == 1 && !conv.upsample &&
         conv.activation == Activation::None;
}

/// Its transforms cost more than they save unless many patches and channels share them. It
/// multiplies in fp32, so it needs still more to beat the direct kernel in bf16, at twice the rate.
bool winograd_pays(const op::Conv& conv, const Shape& shape, Precision precision) {
  const int64_t channels = std::min(conv.weight.shape[0], conv.weight.shape[1]);
  return precision == Precision::Fp32 ? channels >= 64 && shape.rows() >= 128
                                      : channels >= 512 && shape.rows() >= 2048;
}

std::string fast_kernel(const Node& node, Precision precision) {
  if (const auto* conv = node.as<op::Conv>()) {
    if (winograd_can_run(*conv) && winograd_pays(*conv, node.shape, precision)) return "winograd";
    return int64_t{conv->kernel} * conv->kernel <= kMaxTaps ? "direct" : kReferenceKernel;
  }
  if (node.as<op::Attention>()) return "blocked_attention";
  if (node.as<op::GroupNorm>()) return "group_norm";
  if (node.as<op::LayerNorm>()) return "layer_norm";
  return node.as<op::Concat>() ? "concat" : kReferenceKernel;
}

}  // namespace

CpuBackend::CpuBackend(const Target& target, const InstructionSet& instructions)
    : Backend(target),
      hardware_(std::string("cpu ").append(instructions.name)),
      routines_(target.precision == Precision::Bf16 ? instructions.routines->bf16
                                                    : instructions.routines->fp32) {
  const Graph trial = trial_graph();
  for (const Node& node : trial.nodes) {
    const std::string kernel = choose(node);
    if (kernel != kReferenceKernel) check(trial, node, kernel);
    if (const auto* conv = node.as<op::Conv>(); conv && winograd_can_run(*conv)) {
      check(trial, node, "winograd");
    }
  }
}

std::string CpuBackend::choose(const Node& node) const {
  const std::string kernel = fast_kernel(node, target().precision);
  return is_rejected(kernel) ? kReferenceKernel : kernel;
}

bool CpuBackend::can_run(const Node& node, const std::string& kernel) const {
  if (is_rejected(kernel)) return false;
  if (kernel == kReferenceKernel || kernel == choose(node)) return true;
  const auto* conv = node.as<op::Conv>();
  return conv && winograd_can_run(*conv) && (kernel == "winograd" || kernel == "direct");
}

Kernel CpuBackend::bind(const Node& node, const std::string& kernel, PackedWeights& weights) const {
  if (kernel == kReferenceKernel) return Backend::bind(node, kernel, weights);
  const Binding binding{routines_, tensor_options(target()).dtype().toScalarType(), weights,
                        scratch_};
  if (const auto* conv = node.as<op::Conv>()) {
    return conv_kernel(*conv, kernel == "winograd" ? ConvMethod::Winograd : ConvMethod::Direct,
                       binding);
  }
  if (const auto* attention = node.as<op::Attention>())
    return attention_kernel(*attention, binding);
  if (const auto* norm = node.as<op::GroupNorm>()) return group_norm_kernel(*norm, binding);
  if (const auto* norm = node.as<op::LayerNorm>()) return layer_norm_kernel(*norm, binding);
  return concat_kernel();
}

}  // namespace overpaint::cpu

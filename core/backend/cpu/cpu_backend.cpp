#include "backend/cpu/cpu_backend.h"

#include <omp.h>

#include "backend/cpu/kernels.h"
#include "backend/kernel_check.h"
#include "base/strings.h"

namespace overpaint::cpu {
namespace {

/// Its transforms cost more than they save unless enough patches and channels share them.
bool winograd_pays(const op::Conv& conv, const Shape& shape) {
  return std::min(conv.weight.shape[0], conv.weight.shape[1]) >= (conv.upsample ? 16 : 64) &&
         shape.rows() >= 128;
}

Texts conv_candidates(const op::Conv& conv, const Shape& shape) {
  if (int64_t{conv.kernel} * conv.kernel > kMaxTaps) return {};
  Texts kernels{"direct", "direct/48", "direct/96"};
  if (winograd_can_run(conv)) {
    kernels.insert(winograd_pays(conv, shape) ? kernels.begin() : kernels.end(),
                   {"winograd", "winograd/12", "winograd/24", "winograd/48", "winograd/144"});
  }
  return kernels;
}

}  // namespace

CpuBackend::CpuBackend(const Target& target, const InstructionSet& instructions)
    : Backend(target),
      hardware_(std::string("cpu ").append(instructions.name)),
      routines_(target.precision == Precision::Bf16 ? instructions.routines->bf16
                                                    : instructions.routines->fp32) {
  const Graph trial = trial_graph();
  for (const Node& node : trial.nodes) {
    for (const std::string& kernel : CpuBackend::candidates(node)) {
      if (kernel == family_of(kernel)) check(trial, node, kernel);
    }
  }
}

std::string CpuBackend::conditions() const {
  return str(Backend::conditions(), ", ", counted(omp_get_max_threads(), "thread"));
}

Texts CpuBackend::candidates(const Node& node) const {
  if (const auto* conv = node.as<op::Conv>()) return conv_candidates(*conv, node.shape);
  if (node.as<op::Attention>()) {
    return {"blocked_attention", "blocked_attention/48", "blocked_attention/192"};
  }
  if (node.as<op::GroupNorm>()) return {"group_norm"};
  if (node.as<op::LayerNorm>()) return {"layer_norm"};
  return node.as<op::Concat>() ? Texts{"concat"} : Texts();
}

Kernel CpuBackend::bind(const Node& node, const std::string& kernel, PackedWeights& weights) const {
  if (kernel == kReferenceKernel) return Backend::bind(node, kernel, weights);
  const Binding binding{routines_, target().precision,
                        tensor_options(target()).dtype().toScalarType(), weights, scratch_};
  if (const auto* conv = node.as<op::Conv>()) {
    return family_of(kernel) == "winograd"
               ? conv_kernel(*conv, ConvMethod::Winograd, parameter_of(kernel, 96), binding)
               : conv_kernel(*conv, ConvMethod::Direct, parameter_of(kernel, kMaxBlockRows),
                             binding);
  }
  if (const auto* attention = node.as<op::Attention>())
    return attention_kernel(*attention, parameter_of(kernel, 96), binding);
  if (const auto* norm = node.as<op::GroupNorm>()) return group_norm_kernel(*norm, binding);
  if (const auto* norm = node.as<op::LayerNorm>()) return layer_norm_kernel(*norm, binding);
  return concat_kernel();
}

}  // namespace overpaint::cpu

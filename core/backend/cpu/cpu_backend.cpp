#include "backend/cpu/cpu_backend.h"

#include <iostream>

#include "backend/cpu/kernels.h"
#include "backend/kernel_check.h"

namespace overpaint::cpu {
namespace {

std::string fast_kernel(const Node& node) {
  if (const auto* conv = node.as<op::Conv>()) {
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
      routines_(target.precision == Precision::Bf16 ? instructions.routines->bf16
                                                    : instructions.routines->fp32) {
  const Graph trial = trial_graph();
  for (const Node& node : trial.nodes) {
    const std::string kernel = CpuBackend::choose(node);
    if (kernel == kReferenceKernel) continue;
    const double error = kernel_error(trial, node, target, [&](PackedWeights& weights) {
      return CpuBackend::bind(node, kernel, weights);
    });
    if (error <= kernel_tolerance(target.precision)) continue;
    rejected_.insert(kernel);
    std::cerr << "The " << instructions.name << " kernel " << kernel << " is off by " << error
              << " on this processor, so LibTorch's is used instead.\n";
  }
}

std::string CpuBackend::choose(const Node& node) const {
  const std::string kernel = fast_kernel(node);
  return rejected_.contains(kernel) ? kReferenceKernel : kernel;
}

Kernel CpuBackend::bind(const Node& node, const std::string& kernel, PackedWeights& weights) const {
  if (kernel == kReferenceKernel) return Backend::bind(node, kernel, weights);
  const Binding binding{routines_, tensor_options(target()).dtype().toScalarType(), weights};
  if (const auto* conv = node.as<op::Conv>()) return conv_kernel(*conv, binding);
  if (const auto* attention = node.as<op::Attention>())
    return attention_kernel(*attention, binding);
  if (const auto* norm = node.as<op::GroupNorm>()) return group_norm_kernel(*norm, binding);
  if (const auto* norm = node.as<op::LayerNorm>()) return layer_norm_kernel(*norm, binding);
  return concat_kernel();
}

}  // namespace overpaint::cpu

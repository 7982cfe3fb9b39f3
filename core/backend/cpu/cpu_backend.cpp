#include "backend/cpu/cpu_backend.h"

#include <omp.h>

#include "backend/cpu/kernels.h"
#include "backend/fast_kernel.h"
#include "backend/kernel_check.h"

namespace overpaint::cpu {
namespace {

using Kernels = std::vector<FastKernel<Binding>>;

/// The CPU's kernels for each op, with the likeliest to be fastest first.
struct KernelTable {
  const Shape& shape;

  /// These ops run on the reference kernel.
  template <
      OneOf<op::Input, op::Activate, op::Add, op::Upsample, op::Embed, op::Sinusoid, op::Pick> Kind>
  Kernels operator()(const Kind&) const {
    return {};
  }

  Kernels operator()(const op::Conv& conv) const {
    Kernels kernels{
        {"direct", std::bind_front(direct_kernel, std::cref(conv)), {kMaxBlockRows, 48, 96}}};
    if (!winograd_can_run(conv)) return kernels;
    // Winograd's transforms cost more than they save unless enough patches and channels share them.
    const int64_t channels = std::min(conv.weight.shape[0], conv.weight.shape[1]);
    const bool pays = channels >= (conv.upsample ? 16 : 64) && shape.rows() >= 128;
    kernels.insert(
        pays ? kernels.begin() : kernels.end(),
        {"winograd", std::bind_front(winograd_kernel, std::cref(conv)), {96, 12, 24, 48, 144}});
    return kernels;
  }

  Kernels operator()(const op::Attention& attention) const {
    return {{"blocked_attention", std::bind_front(attention_kernel, attention), {96, 48, 192}}};
  }

  Kernels operator()(const op::GroupNorm& norm) const {
    return {{"group_norm", [&](const Binding& to, int) { return group_norm_kernel(norm, to); }}};
  }

  Kernels operator()(const op::LayerNorm& norm) const {
    return {{"layer_norm", [&](const Binding& to, int) { return layer_norm_kernel(norm, to); }}};
  }

  Kernels operator()(const op::Concat&) const {
    return {{"concat", [](const Binding&, int) { return concat_kernel(); }}};
  }
};

Kernels kernels_for(const Node& node) { return std::visit(KernelTable{node.shape}, node.op); }

}  // namespace

CpuBackend::CpuBackend(const Target& target, const InstructionSet& instructions)
    : Backend(target),
      hardware_(std::string("cpu ").append(instructions.name)),
      routines_(target.precision == Precision::Bf16 ? instructions.routines->bf16
                                                    : instructions.routines->fp32) {
  check_kernels(trial_graph());
}

std::string CpuBackend::conditions() const {
  return str(Backend::conditions(), ", ", counted(omp_get_max_threads(), "thread"));
}

Texts CpuBackend::candidates(const Node& node) const { return names_of(kernels_for(node)); }

Kernel CpuBackend::bind_fast(const Node& node, std::string_view kernel,
                             PackedWeights& weights) const {
  const at::ScalarType type = tensor_options(target()).dtype().toScalarType();
  return bind_named(kernels_for(node), kernel,
                    {routines_, target().precision, type, weights, scratch_});
}

}  // namespace overpaint::cpu

#include "backend/cuda/cuda_backend.h"

#include "backend/copy_kernels.h"
#include "backend/cuda/tiles.h"
#include "backend/kernel_check.h"
#include "backend/quantised_weight.h"

namespace overpaint::cuda {
namespace {

using Kernels = std::vector<FastKernel<Binding>>;

bool can_use_wgmma(const Card& card, Precision precision) {
  // These kernels have not run on a card, and one that hung could not be replaced.
  const char* asked = std::getenv("OVERPAINT_WGMMA");
  return asked && asked == std::string_view("1") && card.capability == 90 &&
         precision != Precision::Fp32;
}

/// The GPU's kernels for each op, with the likeliest to be fastest first.
struct KernelTable {
  const Node& node;
  int capability;
  bool is_fp32;
  bool has_wgmma;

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
    // Ranks among the tilings that we propose, or the algorithms that cuBLASLt does.
    const std::vector ranks{0, 1, 2, 3, 4, 5};
    const auto wgmma = [&conv, shape = node.shape](const Binding& to, int rank) {
      // The wgmma kernel reads its weights early, so another kernel cannot write them just before.
      if (stays_quantised(conv, to.weights.source())) return matmul_kernel(conv, to, 0);
      const auto tilings = hopper::rank_tilings(conv, shape, to.gpu.card().multiprocessors);
      return hopper_conv_kernel(conv, tilings.at(rank), to);
    };
    Kernels kernels;
    const bool has_gate = node.inputs.size() > 2;
    if (has_wgmma && !has_gate && hopper::can_convolve(conv))
      kernels.push_back({"wgmma", wgmma, ranks});
    if (conv.is_linear()) {
      kernels.push_back({"cublaslt", std::bind_front(matmul_kernel, std::cref(conv)), ranks});
    } else {
      kernels.push_back({"cudnn", [&](const Binding& to, int) { return conv_kernel(conv, to); }});
    }
    return kernels;
  }

  /// LibTorch's kernels for this attention. Its FlashAttention takes no mask.
  Kernels sdpa_kernels(int64_t head, bool has_mask) const {
    const auto sdpa = [&](const char* name, Sdpa method) -> FastKernel<Binding> {
      return {name, [&own = node, method](const Binding& to, int) {
                return sdpa_kernel(own, method, to);
              }};
    };
    const bool data_centre = capability / 10 == 9 || capability / 10 == 10;
    Kernels kernels;
    if (!is_fp32 && !has_mask && capability >= 80 && head <= 256)
      kernels.push_back(sdpa("flash_sdpa", Sdpa::Flash));
    if (head % 8 == 0) kernels.push_back(sdpa("efficient_sdpa", Sdpa::Efficient));
    if (!is_fp32 && data_centre && head % 8 == 0 && head <= 128) {
      // cuDNN takes up to a second to plan for each shape, which only a long sequence earns back.
      const bool is_long = node.shape.pixels() >= 1024;
      kernels.insert(is_long ? kernels.begin() : kernels.end(), sdpa("cudnn_sdpa", Sdpa::Cudnn));
    }
    return kernels;
  }

  Kernels operator()(const op::MaskedAttention& attention) const {
    return sdpa_kernels(node.shape.channels / attention.heads, true);
  }

  Kernels operator()(const op::Attention& attention) const {
    const int64_t head = node.shape.channels / attention.heads;
    Kernels kernels = sdpa_kernels(head, false);
    if (has_wgmma && !attention.causal && std::ranges::count(hopper::kHeadWidths, head) > 0) {
      const auto bind = [&](const Binding& to, int) {
        return hopper_attention_kernel(attention, to);
      };
      kernels.insert(kernels.begin(), {"wgmma_attention", bind});
    }
    return kernels;
  }

  Kernels operator()(const op::GroupNorm& norm) const {
    // bf16 has the same size as fp16, which is all that matters here.
    if (!can_normalise_groups(norm, node.shape, is_fp32 ? Element::Fp32 : Element::Fp16)) return {};
    return {
        {"group_norm", std::bind_front(group_norm_kernel, std::cref(norm)), {128, 32, 512, 2048}}};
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
    return {{"concat", [](const Binding& to, int) { return concat_kernel(to); }}};
  }
};

}  // namespace

CudaBackend::CudaBackend(const Target& target, Gpu& gpu)
    : Backend(target),
      gpu_(gpu),
      capability_(gpu.card().capability),
      has_wgmma_(can_use_wgmma(gpu.card(), target.precision)),
      hardware_(str(gpu.card().name, " with ", gpu.facts().libraries)) {
  check_kernels(trial_graph());
  // Widths that are multiples of 8 take other paths through every kernel.
  check_kernels(trial_graph(96, 128));
  if (!has_wgmma_) return;
  // Hopper's attention is compiled separately for each head width. The trial has two heads.
  for (const int64_t width : hopper::kHeadWidths) {
    const Graph trial = trial_graph(96, 2 * width);
    for (const Node& node : trial.nodes) {
      if (node.as<op::Attention>()) check(trial, node, "wgmma_attention");
    }
  }
}

Kernels CudaBackend::kernels_for(const Node& node) const {
  const bool is_fp32 = target().precision == Precision::Fp32;
  return std::visit(KernelTable{node, capability_, is_fp32, has_wgmma_}, node.op);
}

Texts CudaBackend::candidates(const Node& node) const { return names_of(kernels_for(node)); }

Kernel CudaBackend::bind_fast(const Node& node, std::string_view kernel,
                              PackedWeights& weights) const {
  const at::ScalarType type = tensor_options(target()).dtype().toScalarType();
  return bind_named(kernels_for(node), kernel, {gpu_, type, weights});
}

}  // namespace overpaint::cuda

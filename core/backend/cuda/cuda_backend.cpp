#include "backend/cuda/cuda_backend.h"

#include "backend/cuda/kernels.h"
#include "backend/kernel_check.h"
#include "base/strings.h"

namespace overpaint::cuda {

CudaBackend::CudaBackend(const Target& target, Gpu& gpu)
    : Backend(target),
      gpu_(gpu),
      capability_(gpu.card().capability),
      hardware_(str(gpu.card().name, " with ", gpu.facts().libraries)) {
  // Widths that are multiples of 8 take other paths through every kernel.
  for (const Graph& trial : {trial_graph(), trial_graph(96, 128)}) {
    for (const Node& node : trial.nodes) {
      for (const std::string& kernel : CudaBackend::candidates(node)) {
        if (kernel == family_of(kernel)) check(trial, node, kernel);
      }
    }
  }
}

Kernel CudaBackend::bind(const Node& node, const std::string& kernel,
                         PackedWeights& weights) const {
  if (kernel == kReferenceKernel) return Backend::bind(node, kernel, weights);
  const Binding binding{gpu_, tensor_options(target()).dtype().toScalarType(), weights};
  if (const auto* conv = node.as<op::Conv>()) {
    return family_of(kernel) == "cublaslt" ? product_kernel(*conv, parameter_of(kernel, 0), binding)
                                           : conv_kernel(*conv, binding);
  }
  if (const auto* norm = node.as<op::GroupNorm>())
    return group_norm_kernel(*norm, parameter_of(kernel, 128), binding);
  if (const auto* norm = node.as<op::LayerNorm>()) return layer_norm_kernel(*norm, binding);
  if (node.as<op::Concat>()) return concat_kernel();
  return attention_kernel(kernel, Backend::bind(node, kernel, weights));
}

std::vector<std::string> CudaBackend::candidates(const Node& node) const {
  if (const auto* conv = node.as<op::Conv>()) {
    if (conv->kernel != 1 || conv->stride != 1) return {"cudnn"};
    return {"cublaslt", "cublaslt/1", "cublaslt/2", "cublaslt/3", "cublaslt/4", "cublaslt/5"};
  }
  if (node.as<op::GroupNorm>())
    return {"group_norm", "group_norm/32", "group_norm/512", "group_norm/2048"};
  if (node.as<op::LayerNorm>()) return {"layer_norm"};
  if (node.as<op::Concat>()) return {"concat"};
  const auto* attention = node.as<op::Attention>();
  if (!attention) return {};

  const int64_t head = node.shape.channels / attention->heads;
  const bool halves = target().precision != Precision::Fp32;
  const bool data_centre = capability_ / 10 == 9 || capability_ / 10 == 10;
  std::vector<std::string> kernels;

  if (halves && capability_ >= 80 && head <= 256) kernels.emplace_back("flash_sdpa");
  if (head % 8 == 0) kernels.emplace_back("efficient_sdpa");
  if (halves && data_centre && head % 8 == 0 && head <= 128) {
    // cuDNN takes up to a second to plan for each shape, which only a long sequence earns back.
    constexpr int64_t kLongSequence = 1024;
    kernels.emplace(node.shape.pixels() < kLongSequence ? kernels.end() : kernels.begin(),
                    "cudnn_sdpa");
  }
  return kernels;
}

}  // namespace overpaint::cuda

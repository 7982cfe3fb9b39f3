// cuBLASLt is column-major, so it sees each of our matrices transposed and computes
// output' = weight * input'.
#include "backend/cuda/module/products.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/linear.h>

namespace overpaint::cuda {
namespace {

/// What NVIDIA recommends for Hopper; older cards want less.
constexpr uint64_t kWorkspaceBytes = 32 << 20;
/// Every arena slot and every allocation is aligned to at least this many bytes.
constexpr uint32_t kAlignment = 64;

void check(cublasStatus_t status) {
  TORCH_CHECK(status == CUBLAS_STATUS_SUCCESS, "cuBLASLt failed with ",
              cublasLtGetStatusName(status), ".");
}

template <class Value>
void set(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t attribute, Value value) {
  check(cublasLtMatmulDescSetAttribute(operation, attribute, static_cast<void*>(&value),
                                       sizeof(value)));
}

template <class Value>
void set(cublasLtMatmulPreference_t preference, cublasLtMatmulPreferenceAttributes_t attribute,
         Value value) {
  check(cublasLtMatmulPreferenceSetAttribute(preference, attribute, &value, sizeof(value)));
}

std::shared_ptr<cublasLtMatrixLayoutOpaque_t> layout_of(const at::Tensor& matrix) {
  const cudaDataType type = matrix.scalar_type() == at::kFloat  ? CUDA_R_32F
                            : matrix.scalar_type() == at::kHalf ? CUDA_R_16F
                                                                : CUDA_R_16BF;
  cublasLtMatrixLayout_t layout = nullptr;
  check(cublasLtMatrixLayoutCreate(&layout, type, matrix.size(1), matrix.size(0), matrix.size(1)));
  return {layout, cublasLtMatrixLayoutDestroy};
}

}  // namespace

Products::Products(c10::Device device)
    : workspace_(at::empty({kWorkspaceBytes}, at::TensorOptions(device).dtype(at::kByte))) {
  check(cublasLtCreate(&handle_));
}

void Products::run(const Product& product, cudaStream_t stream) {
  const auto& [input, weight, bias, addend, output, rank] = product;
  const std::tuple key(input.size(0), weight.size(0), weight.size(1), input.scalar_type(),
                       bias.defined(), rank);
  if (!prepared_.contains(key)) prepared_.emplace(key, prepare(product));
  const Prepared& prepared = prepared_.at(key);
  if (!prepared.algorithm) {
    // LibTorch falls back to plain cuBLAS, which takes any size.
    output.copy_(at::linear(input, weight, bias));
    if (addend.defined()) output.add_(addend);
    return;
  }
  if (bias.defined()) {
    set(prepared.operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.const_data_ptr());
  }
  const float alpha = 1;
  const float beta = addend.defined() ? 1 : 0;
  check(cublasLtMatmul(handle_, prepared.operation.get(), &alpha, weight.const_data_ptr(),
                       prepared.weight.get(), input.const_data_ptr(), prepared.input.get(), &beta,
                       (addend.defined() ? addend : output).const_data_ptr(), prepared.output.get(),
                       output.data_ptr(), prepared.output.get(), &*prepared.algorithm,
                       workspace_.data_ptr(), kWorkspaceBytes, stream));
}

Products::Prepared Products::prepare(const Product& product) const {
  cublasLtMatmulDesc_t operation = nullptr;
  check(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  Prepared prepared{{operation, cublasLtMatmulDescDestroy},
                    layout_of(product.weight),
                    layout_of(product.input),
                    layout_of(product.output),
                    {}};
  set(operation, CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  if (product.bias.defined()) {
    set(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    set(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, product.bias.const_data_ptr());
  }

  cublasLtMatmulPreference_t preference = nullptr;
  check(cublasLtMatmulPreferenceCreate(&preference));
  const std::shared_ptr<cublasLtMatmulPreferenceOpaque_t> owner(preference,
                                                                cublasLtMatmulPreferenceDestroy);
  set(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes);
  // The parts of a split sum are otherwise rounded to 16 bits before they are added.
  set(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
      uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  for (const auto matrix :
       {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
    set(preference, matrix, kAlignment);
  }
  std::vector<cublasLtMatmulHeuristicResult_t> best(product.rank + 1);
  int found = 0;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      handle_, operation, prepared.weight.get(), prepared.input.get(), prepared.output.get(),
      prepared.output.get(), preference, product.rank + 1, best.data(), &found);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return prepared;
  check(status);
  if (found > 0) prepared.algorithm = best[found - 1].algo;
  return prepared;
}

}  // namespace overpaint::cuda

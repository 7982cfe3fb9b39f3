#pragma once

#include <cublasLt.h>

#include <map>
#include <memory>

#include "backend/gpu.h"

namespace overpaint::cuda {

/// Runs matrix products with cuBLASLt on one card. Product::rank selects the algorithm.
class Products {
 public:
  explicit Products(c10::Device device);

  void run(const Product& product, cudaStream_t stream);

 private:
  struct Prepared {
    std::shared_ptr<cublasLtMatmulDescOpaque_t> operation;
    std::shared_ptr<cublasLtMatrixLayoutOpaque_t> weight, input, output;
    /// Empty if cuBLASLt has no algorithm for these sizes.
    std::optional<cublasLtMatmulAlgo_t> algorithm;
  };

  Prepared prepare(const Product& product) const;

  cublasLtHandle_t handle_ = nullptr;
  at::Tensor workspace_;
  /// Keyed by rows, outputs, inputs, type, whether there is a bias, and rank.
  std::map<std::tuple<int64_t, int64_t, int64_t, at::ScalarType, bool, int>, Prepared> prepared_;
};

}  // namespace overpaint::cuda

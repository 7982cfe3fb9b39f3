#include "backend/packed_weights.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include "base/numbers.h"
#include "base/system.h"

namespace overpaint {

at::TensorOptions tensor_options(const Target& target) {
  const at::TensorOptions options(target.device == Device::Cuda ? at::kCUDA : at::kCPU);
  if (target.precision == Precision::Fp32) return options.dtype(at::kFloat);
  return options.dtype(target.precision == Precision::Bf16 ? at::kBFloat16 : at::kHalf);
}

at::Tensor allocate(at::IntArrayRef sizes, const at::TensorOptions& options) {
  const auto bytes =
      c10::multiply_integers(sizes) * static_cast<int64_t>(options.dtype().itemsize());
  if (!options.device().is_cpu() || bytes < kMebibyte / 8) return at::empty(sizes, options);
  return at::from_blob(
      allocate_pages(bytes), sizes, [bytes](void* pages) { free_pages(pages, bytes); }, options);
}

at::Tensor PackedWeights::get(const Weight& weight, const Packing& packing) {
  const std::pair key(weight.name, packing.name);
  if (!packed_.contains(key)) packed_.emplace(key, packing.apply(source_.read(weight)));
  return packed_.at(key);
}

int64_t PackedWeights::bytes() const {
  int64_t total = 0;
  for (const auto& [key, tensor] : packed_) total += static_cast<int64_t>(tensor.nbytes());
  return total;
}

}  // namespace overpaint

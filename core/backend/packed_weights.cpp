#include "backend/packed_weights.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include "backend/gpu.h"
#include "base/numbers.h"
#include "base/system.h"

namespace overpaint {

at::TensorOptions tensor_options(const Target& target) {
  const at::TensorOptions options(target.device == Device::Cuda ? gpu()->device() : at::kCPU);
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
  source_.require({weight});
  const size_t version = source_.tensors.at(weight.name).version;
  const std::pair key(weight.name, packing.name);
  if (!packed_.contains(key)) packed_[key] = {packing.apply(source_.read(weight)), version};
  Packed& packed = packed_.at(key);
  if (packed.version != version) {
    packed.tensor.copy_(packing.apply(source_.read(weight)));
    packed.version = version;
  }
  place(packed);
  return packed.tensor;
}

void PackedWeights::move_to(Device device) {
  device_ = device;
  for (auto& [key, packed] : packed_) place(packed);
}

int64_t PackedWeights::bytes() const {
  int64_t total = 0;
  for (const auto& [key, packed] : packed_) total += static_cast<int64_t>(packed.tensor.nbytes());
  return total;
}

void PackedWeights::place(Packed& packed) const {
  if (packed.device == device_) return;
  at::Tensor& tensor = packed.tensor;
  tensor = device_ == Device::Cuda ? gpu()->upload(tensor)
                                   : tensor.to(at::kCPU, tensor.scalar_type(), false, true);
  packed.device = device_;
}

}  // namespace overpaint

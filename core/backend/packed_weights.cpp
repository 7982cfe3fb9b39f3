#include "backend/packed_weights.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <atomic>

#include "backend/gpu.h"
#include "base/errors.h"
#include "base/numbers.h"
#include "base/system.h"
#include "weights/quantised.h"

namespace overpaint {
namespace {

/// Packing leaves holes in the heap, which would grow to half the size of a large network.
void trim_heap_after(int64_t packed_bytes) {
  constexpr int64_t kBytesBetweenTrims = 256 * kMebibyte;
  static std::atomic<int64_t> since_trim = 0;
  since_trim += packed_bytes;
  if (since_trim < kBytesBetweenTrims) return;
  since_trim = 0;
  trim_heap();
}

}  // namespace

at::TensorOptions tensor_options(const Target& target) {
  const at::TensorOptions options(target.device == Device::Cuda ? gpu()->device() : at::kCPU);
  if (has_fp32_values(target.precision)) return options.dtype(at::kFloat);
  return options.dtype(target.precision == Precision::Bf16 ? at::kBFloat16 : at::kHalf);
}

at::Tensor allocate(at::IntArrayRef sizes, const at::TensorOptions& options) {
  const auto bytes =
      c10::multiply_integers(sizes) * static_cast<int64_t>(options.dtype().itemsize());
  if (!options.device().is_cpu() || bytes < kMebibyte / 8) return at::empty(sizes, options);
  return at::from_blob(
      allocate_pages(bytes), sizes, [bytes](void* pages) { free_pages(pages, bytes); }, options);
}

bool is_out_of_memory(const std::exception& error) {
  // These failures have no exception type of their own.
  constexpr std::array kSigns{
      "DefaultCPUAllocator",
      "error: out of memory",      // CUDA's runtime and its driver
      "_ALLOC_FAILED",             // cuBLAS
      "_ALLOCATION_FAILED",        // cuDNN
      "unable to find an engine",  // LibTorch, when no plan of cuDNN's gets its workspace
      "NVML_SUCCESS == r",         // LibTorch, when it tries to describe a full MIG slice
  };
  const auto says = [&](const char* words) { return contains(error.what(), words); };
  return dynamic_cast<const OutOfMemory*>(&error) || dynamic_cast<const std::bad_alloc*>(&error) ||
         dynamic_cast<const c10::OutOfMemoryError*>(&error) || std::ranges::any_of(kSigns, says);
}

Packing plain_packing(at::ScalarType type) {
  return {"plain",
          [type](const at::Tensor& source) {
            const at::TensorOptions options = source.options().dtype(type);
            if (source.dim() != 4) return allocate(source.sizes(), options).copy_(source);
            const at::Tensor stored = source.permute({0, 2, 3, 1});
            return allocate(stored.sizes(), options).copy_(stored).permute({0, 3, 1, 2});
          },
          true};
}

bool is_quantised(const Weight& weight, const WeightSource& source) {
  return std::ranges::all_of(weight.sources(), [&](const Weight& part) {
    const auto found = source.tensors.find(part.name);
    if (found == source.tensors.end() || !found->second.read.quantised) return false;
    const QuantisedRows& layout = found->second.read.quantised->layout;
    return same_shape(part.shape, {layout.rows, layout.columns});
  });
}

at::Tensor PackedWeights::get(const Weight& weight, const Packing& packing) {
  const bool on_gpu = merges_on_gpu(weight, packing);
  const auto read = [&](const Weight& source) {
    if (!packing.takes_any_type) return source_.read(source);
    const StoredTensor& tensor = source_.tensors.at(source.name);
    const auto upload = [](const at::Tensor& values) { return gpu()->upload(values); };
    return (on_gpu ? tensor.read_on_gpu(upload) : tensor.read_as_stored()).reshape(source.shape);
  };
  const auto pack = [&] {
    std::vector<at::Tensor> parts;
    for (const Weight& source : weight.sources()) parts.push_back(read(source));
    at::Tensor packed = packing.apply(parts.size() == 1 ? parts.front() : at::cat(parts));
    trim_heap_after(static_cast<int64_t>(packed.nbytes()));
    return packed;
  };
  return fetch(weight, packing.name, false, pack, on_gpu);
}

/// A streamed weight lives on the host, so its LoRAs are merged there.
bool PackedWeights::merges_on_gpu(const Weight& weight, const Packing& packing) const {
  if (device_ != Device::Cuda || are_streamed() || !packing.takes_any_type) return false;
  return std::ranges::any_of(weight.sources(), [&](const Weight& part) {
    return source_.has(part.name) && source_.tensors.at(part.name).read.on_gpu;
  });
}

at::Tensor PackedWeights::derive(const Weight& weight, const std::string& name,
                                 const std::function<at::Tensor()>& make) {
  return fetch(weight, name, false, make);
}

at::Tensor PackedWeights::stored(const Weight& weight, const std::string& name,
                                 const std::function<at::Tensor()>& read) {
  return fetch(weight, name, true, read);
}

void PackedWeights::set_source(WeightSource source) {
  source_ = std::move(source);
  // A side branch changes its size with the LoRAs, and some LoRAs widen a quantised weight.
  std::erase_if(packed_, [&](const auto& entry) {
    const Packed& packed = entry.second;
    const bool is_stale = packed.is_quantised != is_quantised(packed.weight, source_) ||
                          (packed.is_quantised &&
                           packed.version != version_of(packed.weight, packed.read != nullptr));
    if (is_stale && packed.on_gpu) gpu_bytes_ -= static_cast<int64_t>(packed.tensor.nbytes());
    return is_stale;
  });
}

size_t PackedWeights::version_of(const Weight& weight, bool is_stored) const {
  size_t version = 0;
  for (const Weight& source : weight.sources()) {
    const StoredTensor& tensor = source_.tensors.at(source.name);
    const bool has_side_branch = is_stored && !tensor.read.quantised->changes.empty();
    version += has_side_branch ? tensor.read.quantised->unchanged_version : tensor.version;
  }
  return version;
}

at::Tensor PackedWeights::fetch(const Weight& weight, const std::string& name, bool is_stored,
                                const std::function<at::Tensor()>& make, bool makes_on_gpu) {
  source_.require(weight.sources());
  if (keeps_nothing_) return device_ == Device::Cuda ? gpu()->upload(make()) : make();
  const size_t version = version_of(weight, is_stored);
  const std::pair key(weight.name, name);
  if (!packed_.contains(key)) {
    const at::Tensor made = make();
    if (makes_on_gpu) gpu_bytes_ += static_cast<int64_t>(made.nbytes());
    // A tensor that is on the GPU already is not copied by `upload`.
    packed_[key] = {.tensor = makes_on_gpu ? gpu()->upload(made) : made,
                    .version = version,
                    .on_gpu = makes_on_gpu,
                    .weight = weight,
                    .is_quantised = is_quantised(weight, source_),
                    .read = is_stored ? make : nullptr};
  }
  Packed& packed = packed_.at(key);
  if (packed.version != version) {
    packed.tensor.copy_(make());
    packed.version = version;
  }
  place(packed);
  if (device_ != Device::Cuda || packed.on_gpu) return packed.tensor;
  if (!std::exchange(packed.pinned, true)) {
    // A file's pages cannot be pinned.
    const at::Tensor& host = packed.tensor;
    packed.tensor =
        gpu()->pin(is_stored ? allocate(host.sizes(), host.options()).copy_(host) : host);
  }
  return gpu()->prefetch(packed.tensor);
}

void PackedWeights::move_to(Device device, std::optional<int64_t> allowance) {
  device_ = device;
  allowance_ = allowance;
  for (auto& [key, packed] : packed_) place(packed);
}

void PackedWeights::clear() {
  packed_.clear();
  gpu_bytes_ = 0;
}

int64_t PackedWeights::bytes() const {
  if (device_ == Device::Cuda) return gpu_bytes_;
  int64_t total = 0;
  for (const auto& [key, packed] : packed_) total += static_cast<int64_t>(packed.tensor.nbytes());
  return total;
}

void PackedWeights::place(Packed& packed) {
  at::Tensor& tensor = packed.tensor;
  const auto size = static_cast<int64_t>(tensor.nbytes());
  const int64_t others = gpu_bytes_ - (packed.on_gpu ? size : 0);
  const bool stays = device_ == Device::Cuda && others + size <= allowance_.value_or(INT64_MAX);
  if (stays == packed.on_gpu) return;
  if (stays) {
    tensor = gpu()->upload(tensor);
  } else if (packed.read) {
    tensor = packed.read();
  } else {
    tensor = allocate({tensor.numel()}, tensor.scalar_type())
                 .as_strided(tensor.sizes(), tensor.strides())
                 .copy_(tensor);
  }
  packed.on_gpu = stays;
  packed.pinned = false;
  gpu_bytes_ = others + (stays ? size : 0);
}

}  // namespace overpaint

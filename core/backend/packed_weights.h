#pragma once

#include <ATen/core/Tensor.h>

#include "backend/target.h"
#include "weights/source.h"

namespace overpaint {

at::TensorOptions tensor_options(const Target& target);

/// An uninitialised tensor. A large one on the CPU goes back to the system when it is freed.
at::Tensor allocate(at::IntArrayRef sizes, const at::TensorOptions& options);

/// True for an error after which the same work may succeed with less in memory.
bool is_out_of_memory(const std::exception& error);

/// A memory layout of a weight, for one kind of kernel.
struct Packing {
  /// The cache key: packings with the same name must give the same result.
  std::string name;
  /// Converts the weight to the tensor that the kernel reads. It is given fp32 on the CPU.
  std::function<at::Tensor(const at::Tensor&)> apply;
  /// True if `apply` also takes fp16 and bf16, and a weight on the back end's own device. It must
  /// then return a copy.
  bool takes_any_type = false;
};

/// The layout that LibTorch's ops take, with convolution weights channels-last.
Packing plain_packing(at::ScalarType type);

/// True if each of the weight's tensors is a quantised matrix that a kernel can read in place.
bool is_quantised(const Weight& weight, const WeightSource& source);

/// One network's weights in memory. Each is read and packed when a kernel first asks for it, and
/// then serves the graphs of every size.
class PackedWeights {
 public:
  explicit PackedWeights(WeightSource source, Device device = Device::Cpu)
      : source_(std::move(source)), device_(device) {}

  /// The packed weight, on the device. A streamed weight is a temporary copy.
  at::Tensor get(const Weight& weight, const Packing& packing);

  /// A tensor that `make` derives from a quantised weight, under the cache key `name`. `make` is
  /// called again when the weight's version changes.
  at::Tensor derive(const Weight& weight, const std::string& name,
                    const std::function<at::Tensor()>& make);
  /// Like `derive`, for a tensor that no LoRA changes. `read` is called again whenever the tensor
  /// leaves the GPU, so that a mapped file is not copied.
  at::Tensor stored(const Weight& weight, const std::string& name,
                    const std::function<at::Tensor()>& read);

  /// Sets new values for the same tensors, as after a LoRA change. Each changed weight is repacked
  /// in place by the next `get`.
  void set_source(WeightSource source);
  const WeightSource& source() const { return source_; }

  /// Moves the weights, but not the tensors that `get` has already returned. If this throws, `get`
  /// moves the remaining weights. With an allowance, at most that many bytes stay on the GPU, and
  /// the other weights are streamed from the host.
  void move_to(Device device, std::optional<int64_t> allowance = {});
  void clear();

  /// From now on, each weight is read for every use and kept by its kernel alone.
  void keep_nothing() { keeps_nothing_ = true; }

  bool keeps_nothing() const { return keeps_nothing_; }
  bool are_streamed() const { return allowance_ || keeps_nothing_; }
  /// The size of the weights that stay on the device.
  int64_t bytes() const;

 private:
  struct Packed {
    at::Tensor tensor;
    size_t version = 0;
    bool on_gpu = false;
    /// True once the GPU has been asked to pin its host memory.
    bool pinned = false;
    Weight weight = {};
    /// True if the weight was quantised in its source when this was made.
    bool is_quantised = false;
    /// Set for a tensor that is `stored`.
    std::function<at::Tensor()> read = {};
  };

  bool merges_on_gpu(const Weight& weight, const Packing& packing) const;
  size_t version_of(const Weight& weight, bool is_stored) const;
  at::Tensor fetch(const Weight& weight, const std::string& name, bool is_stored,
                   const std::function<at::Tensor()>& make, bool makes_on_gpu = false);

  void place(Packed& packed);

  WeightSource source_;
  Device device_;
  std::optional<int64_t> allowance_;
  int64_t gpu_bytes_ = 0;
  bool keeps_nothing_ = false;
  std::map<std::pair<std::string, std::string>, Packed> packed_;
};

}  // namespace overpaint

// The engine's interface to a GPU. The CUDA module and the tests' simulation implement it.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

#include "backend/cuda/hopper_work.h"

namespace overpaint {

struct Card {
  std::string name;
  /// 86 for compute capability 8.6.
  int capability = 0;
  int64_t bytes = 0;
  /// The PCI address, which is needed because CUDA and NVML may number the cards differently.
  std::string bus = {};
  int multiprocessors = 0;

  bool has_bf16() const { return capability >= 80; }
  /// False for the GTX 16 series and the other Turing cards without tensor cores, on which cuDNN's
  /// fp16 convolutions give NaN.
  bool has_sound_fp16() const;
};

struct CudaObstacle {
  /// Why CUDA cannot be used, as a clause such as "no NVIDIA driver is installed".
  std::string cause;
  /// What the user can do about it, as a sentence.
  std::string remedy;
};

struct CudaFacts {
  int major_version = 0;
  int oldest_capability = 0;
  /// Such as "CUDA 13.0, cuDNN 9.19, cuBLAS 13.1".
  std::string libraries;
  std::vector<Card> cards = {};
  /// CUDA's error message, if it finds no cards.
  std::string failure = {};

  std::optional<CudaObstacle> obstacle_to(const Card& card) const;
  /// The index of the first card that is new enough for this CUDA.
  std::optional<int> first_usable(const std::vector<Card>& among) const;
};

struct GpuMemory {
  int64_t now = 0;
  int64_t peak = 0;
};

/// output = input * transposed weight + bias + addend, on contiguous matrices. The bias and the
/// addend may be undefined.
struct Product {
  at::Tensor input, weight, bias, addend, output;
  /// An index into the algorithms that cuBLASLt proposes, best first.
  int rank = 0;
};

/// A convolution without a bias, on channels-last tensors in LibTorch's order of axes.
struct GpuConvolution {
  at::Tensor input, weight, output;
  int64_t stride = 1;
  int64_t padding = 0;
};

/// The machine's cards, of which one is selected. Work is queued, and runs in order.
class Gpu {
 public:
  virtual ~Gpu() = default;

  /// These three methods are thread-safe. Call the others on the thread that selected the card.
  virtual const CudaFacts& facts() const = 0;
  virtual int selected() const = 0;
  const Card& card() const { return facts().cards.at(selected()); }

  virtual void select(int index) = 0;
  /// The selected card as a LibTorch device.
  virtual c10::Device device() const = 0;

  /// Copies a tensor to the card, with the same strides.
  virtual at::Tensor upload(const at::Tensor& tensor) = 0;
  /// The same host tensor with its pages locked for as long as it lives, so that copies from it run
  /// in the background. If the pages cannot be locked, the tensor is returned unchanged.
  virtual at::Tensor pin(const at::Tensor& tensor) = 0;
  /// Like `upload`, but the copy overlaps the work that is already queued. After the result's last
  /// use, its memory stays allocated until the largest tensor so far could have been copied.
  virtual at::Tensor prefetch(const at::Tensor& tensor) = 0;
  /// Hands the memory that no tensor uses back to the driver.
  virtual void release_unused() = 0;
  virtual int64_t free_bytes() = 0;
  /// The memory that this process has reserved on the card, and its peak since the last call.
  virtual GpuMemory take_memory() = 0;

  virtual void multiply(const Product& product) = 0;
  virtual void convolve(const GpuConvolution& convolution) = 0;
  virtual void launch(const cuda::Work& work) = 0;
  /// Needs compute capability 9.0.
  virtual void launch(const cuda::hopper::Work& work) = 0;
  /// Captures the kernels that `work` queues as a CUDA graph, without running them. The returned
  /// function replays the graph, on the same addresses.
  virtual std::function<void()> record(const std::function<void()>& work) = 0;
  /// Waits for the queue, and clears CUDA's last error, so that the next kernel is not blamed for a
  /// failure that was handled. False after a fault that only a new process can recover from.
  virtual bool finish_work() = 0;
};

/// The GPU that networks can run on, or null. The first call opens the CUDA module, and must come
/// before any other use of LibTorch, which asks about CUDA only once.
Gpu* gpu();
/// Why `gpu` returns null, if it does.
std::optional<CudaObstacle> cuda_obstacle();
/// Null if the module could not be opened.
const CudaFacts* cuda_facts();

/// Makes `gpu` return `other`, such as a simulated card. Null restores the real GPU.
void use_gpu(Gpu* other);

}  // namespace overpaint

#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/cuda/CUDAEvent.h>

#include <deque>

namespace overpaint::cuda {

/// See Gpu::pin.
at::Tensor pin_pages(const at::Tensor& tensor);

/// Copies streamed weights to one card on a stream of its own. The host queues ops ahead of the
/// card, so the next op's weights are copied while the card runs this one.
class Prefetcher {
 public:
  explicit Prefetcher(c10::cuda::CUDAStream compute);

  /// See Gpu::prefetch. The result must not outlive the prefetcher.
  at::Tensor fetch(const at::Tensor& tensor);
  /// Waits for the card to finish with the copies that nobody holds, and frees them.
  void release();

 private:
  /// A copy that nobody holds any more, though ops that read it may still be queued.
  struct Retired {
    at::Tensor host;
    at::Tensor copy;
    at::cuda::CUDAEvent last_use;
  };

  c10::cuda::CUDAStream compute_;
  c10::cuda::CUDAStream copies_;
  std::deque<Retired> retired_;
  size_t retired_bytes_ = 0;
  size_t largest_bytes_ = 0;
};

}  // namespace overpaint::cuda

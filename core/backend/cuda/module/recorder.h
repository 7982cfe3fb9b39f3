#pragma once

#include <c10/cuda/CUDAStream.h>

#include <functional>

namespace overpaint::cuda {

/// See Gpu::record. What `work` allocates comes from a pool that lives as long as the result. If
/// `work` throws, the stream and the allocator are as they were before.
std::function<void()> record_graph(c10::cuda::CUDAStream on, const std::function<void()>& work);

}  // namespace overpaint::cuda

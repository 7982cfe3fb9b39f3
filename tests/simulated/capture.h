// The simulated stream. Like a CUDA graph, a capture keeps each launch with its arguments and bare
// addresses, and a replay runs only those launches, and none of the host's code.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

namespace overpaint::simulated {

/// Runs a kernel and, during a capture, keeps it for the replays.
void enqueue(const std::function<void()>& kernel);

/// A view for a kernel to keep. During a capture it does not own its memory, and a replay throws if
/// that memory has been freed.
at::Tensor borrow(const at::Tensor& tensor);

/// Captures the kernels that `work` enqueues and the LibTorch ops that it calls, for replay. The
/// CUDA module's own recorder does this, on stand-ins for CUDA's calls.
std::function<void()> capture(const std::function<void()>& work);

/// How many graphs and memory pools exist, to show a leak.
int live_graphs_and_pools();

}  // namespace overpaint::simulated

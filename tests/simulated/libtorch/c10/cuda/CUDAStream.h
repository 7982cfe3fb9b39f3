// Stands in for LibTorch's header and for the calls of CUDA's that capture a stream, so that
// recorder.cpp runs as it is written. simulated/capture.cpp defines them.
#pragma once

#include <c10/core/Device.h>
#include <c10/util/Exception.h>

enum cudaError_t : uint16_t {
  cudaSuccess = 0,
  cudaErrorIllegalState = 401,
  cudaErrorStreamCaptureInvalidated = 901
};
enum cudaStreamCaptureMode : uint8_t { cudaStreamCaptureModeThreadLocal = 1 };

struct CUgraph_st;
struct CUgraphExec_st;
using cudaStream_t = void*;
using cudaGraph_t = CUgraph_st*;
using cudaGraphExec_t = CUgraphExec_st*;

cudaError_t cudaGetLastError();
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph);
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable);

#define C10_CUDA_CHECK(call) c10::cuda::check_simulated(call)

namespace c10::cuda {

/// Like LibTorch's check, this clears the last error before it throws.
inline void check_simulated(cudaError_t error) {
  if (error != cudaSuccess) cudaGetLastError();
  TORCH_CHECK(error == cudaSuccess, "CUDA error ", static_cast<int>(error));
}

struct SimulatedStream {
  DeviceIndex device_index() const { return 0; }
  cudaStream_t stream() const { return nullptr; }
};
using CUDAStream = SimulatedStream;

}  // namespace c10::cuda

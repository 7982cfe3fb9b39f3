// The CUDA module: all of Overpaint that links NVIDIA's libraries.
#include <ATen/Context.h>
#include <ATen/ops/cudnn_convolution.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>

#include <atomic>

#include "backend/cuda/module/prefetcher.h"
#include "backend/cuda/module/products.h"
#include "backend/cuda/module/recorder.h"
#include "base/strings.h"

namespace overpaint::cuda {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;

CudaFacts gather_facts() {
  constexpr int kMajor = CUDART_VERSION / 1000;
  const auto cudnn = at::detail::getCUDAHooks().versionCuDNN();
  const size_t cublas = cublasLtGetVersion();
  CudaFacts facts{
      kMajor, CUDART_VERSION >= 12080 ? 75 : 50,
      str("CUDA ", kMajor, ".", CUDART_VERSION % 1000 / 10, ", cuDNN ", cudnn / 10000, ".",
          cudnn / 100 % 100, ", cuBLAS ", cublas / 10000, ".", cublas / 100 % 100)};
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count)) {
    facts.failure = cudaGetErrorString(error);
    return facts;
  }
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    std::array<char, 32> bus{};
    C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, index));
    C10_CUDA_CHECK(cudaDeviceGetPCIBusId(bus.data(), bus.size(), index));
    facts.cards.push_back({properties.name, 10 * properties.major + properties.minor,
                           static_cast<int64_t>(properties.totalGlobalMem), bus.data(),
                           properties.multiProcessorCount});
  }
  return facts;
}

/// The state of a card that has been selected.
struct CardState {
  /// A graph cannot be captured on the default stream.
  explicit CardState(c10::DeviceIndex card) : stream(c10::cuda::getStreamFromPool(false, card)) {}

  c10::cuda::CUDAStream stream;
  Prefetcher prefetcher{stream};
  /// Created on first use, because its workspace takes GPU memory.
  std::optional<Products> products;
};

class CudaGpu final : public Gpu {
 public:
  const CudaFacts& facts() const override { return facts_; }
  int selected() const override { return index_; }
  c10::Device device() const override { return {at::kCUDA, index_}; }

  void select(int index) override {
    at::globalContext().lazyInitDevice(at::kCUDA);
    // Otherwise fp32 convolutions keep only 10 bits of their inputs.
    at::globalContext().setAllowTF32CuDNN(false);
    const auto card = static_cast<c10::DeviceIndex>(index);
    c10::cuda::set_device(card);
    c10::cuda::setCurrentCUDAStream(states_.try_emplace(card, card).first->second.stream);
    index_ = card;
  }

  at::Tensor upload(const at::Tensor& tensor) override { return tensor.to(device()); }
  at::Tensor pin(const at::Tensor& tensor) override { return pin_pages(tensor); }
  at::Tensor prefetch(const at::Tensor& tensor) override {
    return state().prefetcher.fetch(tensor);
  }

  void release_unused() override {
    if (!has_selected_card()) return;
    state().prefetcher.release();
    allocator::emptyCache();
  }

  int64_t free_bytes() override {
    size_t free = 0;
    size_t total = 0;
    C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
    return static_cast<int64_t>(free);
  }

  GpuMemory take_memory() override {
    if (!has_selected_card()) return {};
    const auto reserved = allocator::getDeviceStats(index_).reserved_bytes.front();
    allocator::resetPeakStats(index_);
    return {reserved.current, reserved.peak};
  }

  bool finish_work() override {
    if (!has_selected_card()) return true;
    const bool works = cudaDeviceSynchronize() == cudaSuccess;
    cudaGetLastError();
    return works;
  }

  void multiply(const Product& product) override {
    if (!state().products) state().products.emplace(device());
    state().products->run(product, state().stream);
  }

  void convolve(const GpuConvolution& work) override {
    at::Tensor output = work.output;
    at::cudnn_convolution_out(output, work.input, work.weight, {work.padding, work.padding},
                              {work.stride, work.stride}, {1, 1}, 1, false, true, false);
  }

  void launch(const Work& work) override { check_launch(cuda::launch(work, queue())); }

  void launch(const hopper::Work& work) override {
    check_launch(std::visit([&](const auto& kind) { return hopper::launch(kind, queue()); }, work));
  }

  std::function<void()> record(const std::function<void()>& work) override {
    return record_graph(state().stream, work);
  }

 private:
  /// LibTorch's check clears the error, and words a lack of memory as `is_out_of_memory` expects.
  static void check_launch(int error) { C10_CUDA_CHECK(static_cast<cudaError_t>(error)); }

  bool has_selected_card() const { return !states_.empty(); }
  CardState& state() { return states_.at(index_); }
  Queue queue() {
    return {state().stream.stream(), card().capability >= 90, card().multiprocessors};
  }

  CudaFacts facts_ = gather_facts();
  std::atomic<c10::DeviceIndex> index_ = 0;
  std::map<c10::DeviceIndex, CardState> states_;
};

}  // namespace

/// Returns null to an engine from another build. The result is never destroyed, since CUDA shuts
/// down first.
extern "C" [[gnu::visibility("default")]] Gpu* overpaint_open_cuda(const char* build_id) {
  return std::string_view(build_id) == OVERPAINT_BUILD_ID ? new CudaGpu : nullptr;
}

}  // namespace overpaint::cuda

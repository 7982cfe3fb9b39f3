// The CUDA module: all of Overpaint that links NVIDIA's libraries.
#include <ATen/Context.h>
#include <ATen/ops/cudnn_convolution.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>

#include <atomic>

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
      kMajor, kMajor >= 13 ? 75 : 50,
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
                           static_cast<int64_t>(properties.totalGlobalMem), bus.data()});
  }
  return facts;
}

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
    // A graph cannot be captured on the default stream.
    if (!streams_.contains(card)) streams_.emplace(card, c10::cuda::getStreamFromPool(false, card));
    c10::cuda::setCurrentCUDAStream(streams_.at(card));
    index_ = card;
  }

  at::Tensor upload(const at::Tensor& tensor) override { return tensor.to(device()); }

  void release_unused() override {
    if (has_begun()) allocator::emptyCache();
  }

  int64_t free_bytes() override {
    size_t free = 0;
    size_t total = 0;
    C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
    return static_cast<int64_t>(free);
  }

  GpuMemory take_memory() override {
    if (!has_begun()) return {};
    const auto reserved = allocator::getDeviceStats(index_).reserved_bytes.front();
    allocator::resetPeakStats(index_);
    return {reserved.current, reserved.peak};
  }

  bool finish_work() override { return !has_begun() || cudaDeviceSynchronize() == cudaSuccess; }

  void multiply(const Product& product) override {
    products_.try_emplace(index_, device()).first->second.run(product, stream());
  }

  void convolve(const GpuConvolution& work) override {
    at::Tensor output = work.output;
    at::cudnn_convolution_out(output, work.input, work.weight, {work.padding, work.padding},
                              {work.stride, work.stride}, {1, 1}, 1, false, true, false);
  }

  void launch(const Work& work) override {
    const char* failure = cuda::launch(work, stream());
    TORCH_CHECK(!failure, "A CUDA kernel could not start: ", failure, ".");
  }

  std::function<void()> record(const std::function<void()>& work) override {
    return recorders_[index_].record(work);
  }

 private:
  bool has_begun() const { return !streams_.empty(); }
  cudaStream_t stream() const { return streams_.at(index_).stream(); }

  CudaFacts facts_ = gather_facts();
  std::atomic<c10::DeviceIndex> index_ = 0;
  std::map<c10::DeviceIndex, c10::cuda::CUDAStream> streams_;
  std::map<c10::DeviceIndex, Products> products_;
  std::map<c10::DeviceIndex, Recorder> recorders_;
};

}  // namespace

/// Null for an engine of another build. The result is never destroyed, since CUDA shuts down first.
extern "C" [[gnu::visibility("default")]] Gpu* overpaint_open_cuda(const char* build_id) {
  return std::string_view(build_id) == OVERPAINT_BUILD_ID ? new CudaGpu : nullptr;
}

}  // namespace overpaint::cuda

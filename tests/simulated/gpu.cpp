#include "simulated/gpu.h"

#include <ATen/ops/conv2d.h>
#include <ATen/ops/from_blob.h>

#include "base/errors.h"
#include "simulated/card.h"

namespace overpaint::simulated {
namespace {

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("SIMULATED_FAULT");
  return fault && fault == name;
}

void require_room(size_t bytes) {
  const int64_t room = number_in("SIMULATED_ROOM", kCardBytes) - our_bytes();
  if (std::cmp_greater(bytes, std::min(room, simulated::free_bytes()))) {
    throw OutOfMemory("The simulated card is full.");
  }
}

class SimulatedGpu : public Gpu {
 public:
  const CudaFacts& facts() const override { return facts_; }
  int selected() const override { return index_; }
  void select(int index) override { index_ = index; }
  c10::Device device() const override { return at::kCPU; }

  at::Tensor upload(const at::Tensor& tensor) override {
    require_room(tensor.nbytes());
    const auto bytes = static_cast<int64_t>(tensor.nbytes());
    peak_ = std::max(peak_, our_bytes() += bytes);
    const at::Tensor copy = tensor.clone();
    return at::from_blob(
        copy.data_ptr(), copy.sizes(), copy.strides(),
        [copy, bytes](void*) { our_bytes() -= bytes; }, copy.options());
  }

  void release_unused() override {}
  int64_t free_bytes() override { return simulated::free_bytes(); }
  GpuMemory take_memory() override { return {our_bytes(), std::exchange(peak_, our_bytes())}; }

  void multiply(const Product& work) override {
    if (has_fault("cublaslt")) throw Error("cuBLASLt failed with CUBLAS_STATUS_NOT_SUPPORTED.");
    TORCH_CHECK(work.input.is_contiguous() && work.weight.is_contiguous() &&
                work.output.is_contiguous());
    const at::Tensor sums = work.input.to(at::kFloat).mm(work.weight.to(at::kFloat).t());
    if (work.bias.defined()) sums.add_(work.bias);
    if (work.addend.defined()) sums.add_(work.addend);
    work.output.copy_(sums);
  }

  void convolve(const GpuConvolution& work) override {
    require_room(work.input.nbytes() + work.output.nbytes());
    for (const at::Tensor& x : {work.input, work.weight, work.output}) {
      TORCH_CHECK(x.is_contiguous(at::MemoryFormat::ChannelsLast));
    }
    const at::Tensor sums = at::conv2d(work.input.to(at::kFloat), work.weight.to(at::kFloat), {},
                                       work.stride, work.padding);
    TORCH_CHECK(sums.sizes() == work.output.sizes());
    work.output.copy_(sums);
  }

  void launch(const cuda::Work& work) override {
    cuda::Work given = work;
    auto* norm = std::get_if<cuda::LayerNorm>(&given);
    if (norm && has_fault("layer_norm")) norm->epsilon = 0.1F;
    const char* failure = cuda::launch(given, nullptr);
    TORCH_CHECK(!failure, failure);
  }

  std::function<void()> record(const std::function<void()>& work) override {
    ++counts().recordings;
    work();
    return [work] {
      ++counts().replays;
      if (!has_fault("replay")) work();
    };
  }

  bool finish_work() override { return !has_fault("lost"); }

 private:
  CudaFacts facts_{13,
                   75,
                   "a simulated CUDA",
                   {{"Simulated card", 86, kCardBytes},
                    {"Simulated Pascal", 61, kCardBytes},
                    {"Simulated Turing", 75, kCardBytes}}};
  std::atomic<int> index_ = 0;
  int64_t peak_ = 0;
};

}  // namespace

Gpu& gpu() {
  static SimulatedGpu cards;
  return cards;
}

Counts& counts() {
  static Counts all;
  return all;
}

}  // namespace overpaint::simulated

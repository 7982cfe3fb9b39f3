// The one file for nvcc. It keeps to plain C++, so that the tests can also run it on the CPU.
#include "backend/cuda/module/epilogue_kernel.h"
#include "backend/cuda/module/norm_kernels.h"

namespace overpaint::cuda {
namespace {

template <class L>
struct Launcher {
  cudaStream_t stream;

  cudaError_t operator()(const GroupNorm& norm) const {
    if (norm.partials) {
      if (const cudaError_t error = over_rows(sum_splits<L>, norm)) return error;
      if (const cudaError_t error = start(merge_splits<L>, dim3(norm.groups, norm.rows.batch),
                                          dim3(kWarp, kMergingWarps), norm, norm.rows.splits())) {
        return error;
      }
    }
    return over_rows(normalise_groups<L>, norm);
  }

  cudaError_t operator()(const LayerNorm& norm) const {
    const dim3 grid((norm.rows.pixels - 1) / kLayerNormWarps + 1, norm.rows.batch);
    return start(normalise_rows<L>, grid, dim3(kWarp, kLayerNormWarps), norm);
  }

  cudaError_t operator()(const Epilogue& epilogue) const { return over_rows(finish<L>, epilogue); }

  template <class Kind>
  cudaError_t over_rows(void (*kernel)(Kind), const Kind& work) const {
    const int tiles = (work.rows.channels - 1) / (kColumns * L::kCount) + 1;
    const dim3 grid(work.rows.splits(), tiles, work.rows.batch);
    return start(kernel, grid, dim3(kColumns, kRows), work);
  }

  template <class... Arguments>
  cudaError_t start(void (*kernel)(Arguments...), dim3 grid, dim3 block,
                    Arguments... arguments) const {
    cudaLaunchConfig_t config{};
    config.gridDim = grid;
    config.blockDim = block;
    config.stream = stream;
    return cudaLaunchKernelEx(&config, kernel, arguments...);
  }
};

template <class T>
cudaError_t launch_as(const Work& work, const Rows& rows, cudaStream_t stream) {
  constexpr int kWidest = 16 / sizeof(T);
  return rows.channels % kWidest == 0 ? std::visit(Launcher<Lanes<T, kWidest>>{stream}, work)
                                      : std::visit(Launcher<Lanes<T, 1>>{stream}, work);
}

}  // namespace

const char* launch(const Work& work, void* stream) {
  const Rows rows = std::visit([](const auto& kind) { return kind.rows; }, work);
  const auto typed = rows.element == Element::Fp32   ? launch_as<float>
                     : rows.element == Element::Bf16 ? launch_as<__nv_bfloat16>
                                                     : launch_as<__half>;
  const cudaError_t error = typed(work, rows, static_cast<cudaStream_t>(stream));
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

}  // namespace overpaint::cuda

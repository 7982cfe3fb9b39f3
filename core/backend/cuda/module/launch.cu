// The kernels for every card. They keep to plain C++, so that the tests can also run them on a CPU.
#include "backend/cuda/module/dequantise_kernel.h"
#include "backend/cuda/module/elementwise_kernels.h"
#include "backend/cuda/module/group_norm_kernel.h"
#include "backend/cuda/module/layer_norm_kernel.h"
#include "backend/cuda/module/transformer_kernels.h"

namespace overpaint::cuda {
namespace {

Grid warp_for_each_row(const Rows& rows) {
  return {dim3((rows.pixels - 1) / kLayerNormWarps + 1, rows.batch), dim3(kWarp, kLayerNormWarps)};
}

template <class L>
struct Launcher {
  const Queue& queue;

  cudaError_t operator()(const GroupNorm& norm) const {
    const Grid grid{dim3(norm.splits, norm.groups / norm.block_groups, norm.rows.batch),
                    dim3(kGroupNormThreads)};
    if (norm.splits > 1 && !norm.statistics_given) {
      if (const cudaError_t error = start(measure_splits<L>, grid, queue, norm)) return error;
    }
    return start(normalise_groups<L>, grid, queue, norm);
  }

  cudaError_t operator()(const LayerNorm& norm) const {
    const Grid grid = warp_for_each_row(norm.rows);
    // The three sizes hold 320, 640 and 1,280 channels of 16 bits.
    const int accesses = (norm.rows.channels - 1) / (kWarp * L::kCount) + 1;
    if (accesses <= 2) return start(normalise_rows<L, 2>, grid, queue, norm);
    if (accesses <= 3) return start(normalise_rows<L, 3>, grid, queue, norm);
    return start(normalise_rows<L, 5>, grid, queue, norm);
  }

  cudaError_t operator()(const ModulatedNorm& norm) const {
    return start(modulate_rows<L>, warp_for_each_row(norm.rows), queue, norm);
  }

  cudaError_t operator()(const QkNorm& norm) const { return elementwise(normalise_heads<L>, norm); }

  cudaError_t operator()(const Epilogue& work) const {
    return elementwise(apply_epilogue<L>, work);
  }
  cudaError_t operator()(const Concat& work) const { return elementwise(concatenate<L>, work); }

  cudaError_t operator()(const Dequantise& work) const {
    const int64_t threads = work.matrix.rows * work.matrix.columns / kValuesPerThread;
    const Grid grid{dim3(static_cast<unsigned>((threads - 1) / kDequantiseThreads + 1)),
                    dim3(kDequantiseThreads)};
    return visit_format(work.matrix.format, [&]<class Format>(Format) {
      return start(dequantise<typename L::Element, Format>, grid, queue, work);
    });
  }

  template <class Kind>
  cudaError_t elementwise(void (*kernel)(Kind), const Kind& work) const {
    const int64_t accesses = int64_t{work.rows.pixels} * (work.rows.channels / L::kCount);
    if (accesses > UINT32_MAX - kElementwiseThreads) return cudaErrorInvalidConfiguration;
    const auto blocks = static_cast<unsigned>((accesses - 1) / kElementwiseThreads + 1);
    return start(kernel, {dim3(blocks, work.rows.batch), dim3(kElementwiseThreads)}, queue, work);
  }
};

template <class T>
cudaError_t launch_as(const Work& work, const Rows& rows, const Queue& queue) {
  constexpr int kWidest = 16 / sizeof(T);
  const auto* concat = std::get_if<Concat>(&work);
  const auto* heads = std::get_if<QkNorm>(&work);
  const bool wide = rows.lanes() == kWidest && (!concat || concat->first_channels % kWidest == 0) &&
                    (!heads || heads->head_width / 2 % kWidest == 0);
  return wide ? std::visit(Launcher<Lanes<T, kWidest>>{queue}, work)
              : std::visit(Launcher<Lanes<T, 1>>{queue}, work);
}

}  // namespace

int launch(const Work& work, const Queue& queue) {
  const Rows rows = std::visit([](const auto& kind) { return kind.rows; }, work);
  if (rows.element == Element::Fp32) return launch_as<float>(work, rows, queue);
  if (rows.element == Element::Bf16) return launch_as<__nv_bfloat16>(work, rows, queue);
  return launch_as<__half>(work, rows, queue);
}

}  // namespace overpaint::cuda

#include "backend/cuda/hopper_sizes.h"
#include "backend/cuda/module/elementwise_kernels.h"
#include "backend/cuda/module/hopper/convolution_kernel.h"
#include "backend/cuda/module/hopper/tensor_maps.h"
#include "base/numbers.h"

namespace overpaint::cuda::hopper {
namespace {

constexpr int kSplitLanes = 4;

/// Adds up the splits of a product, which are the input of `work`, and the addend.
template <class T>
__global__ void add_splits(Epilogue work, int splits) {
  using Partial = Lanes<float, kSplitLanes>;
  const Rows& rows = work.rows;
  const Access access(rows, kSplitLanes);
  wait_for_earlier_kernels();
  if (access.pixel >= rows.pixels) return;
  const int64_t elements = int64_t{rows.batch} * rows.pixels * rows.channels;
  Lanes<T, kSplitLanes> total{};
  if (work.addend) total.add(work.addend, access.operand_index(rows, work.addend_per_batch));
#pragma unroll 4
  for (int split = 0; split < splits; ++split) {
    const Partial partial = Partial::load(rows.input, split * elements + access.index);
    for (int lane = 0; lane < kSplitLanes; ++lane) total[lane] += partial[lane];
  }
  total.store(rows.output, access.index);
}

std::optional<Product> lay_out(const Convolution& work) {
  const Tile tile = kTiles[work.tiling.tile];
  const Shape& input = work.input_shape;
  const Shape grid = work.upsample ? input : work.output_shape;
  const int window = work.upsample ? 2 : work.window;
  const int phases = work.upsample ? 4 : 1;
  const int64_t channels = work.output_shape.channels;
  const int64_t weight_rows = channels * phases * (work.gated ? 2 : 1);
  const int64_t depth = input.channels * window * window;
  const auto input_map =
      window == 1 ? tiled_map<2>(work.input, {input.channels, input.rows()}, {input.channels},
                                 {kStepChannels, tile.rows})
                  : window_map(work.input, input, grid, work.stride, work.padding, tile.rows);
  const auto weight_map =
      tiled_map<2>(work.weight, {depth, weight_rows}, {depth}, {kStepChannels, tile.columns / 2});
  if (!input_map || !weight_map) return std::nullopt;
  const int cluster = work.tiling.paired ? 2 : 1;
  const auto channel_steps = static_cast<int>(divide_up(input.channels, kStepChannels));
  return Product{.input = *input_map,
                 .weight = *weight_map,
                 .bias = work.bias,
                 .addend = work.addend,
                 .output = work.output,
                 .partials = work.partials,
                 .rows = static_cast<int>(grid.rows()),
                 .height = static_cast<int>(grid.height),
                 .width = static_cast<int>(grid.width),
                 .input_channels = static_cast<int>(input.channels),
                 .output_channels = static_cast<int>(channels),
                 .window = window,
                 .stride = work.stride,
                 .padding = work.padding,
                 .upsample = work.upsample,
                 .gated = work.gated,
                 .addend_per_batch = work.addend_per_batch,
                 .channel_steps = channel_steps,
                 .steps = channel_steps * window * window,
                 .splits = work.tiling.splits,
                 .cluster = cluster,
                 .row_tiles = static_cast<int>(divide_up(grid.rows(), tile.rows * cluster)),
                 .column_tiles = static_cast<int>(divide_up(weight_rows / phases, tile.columns)),
                 .phases = phases,
                 .rows_first = input.elements() <= weight_rows * depth};
}

template <class T, size_t kTile = 0>
cudaError_t start_product(const Product& product, size_t tile, const Queue& queue) {
  if constexpr (kTile + 1 < kTiles.size()) {
    if (tile != kTile) return start_product<T, kTile + 1>(product, tile, queue);
  }
  constexpr Tile kSize = kTiles[kTile];
  using Block = ProductBlock<T, kSize.rows, kSize.columns, kSize.ping_pong>;
  const int clusters = std::min(product.jobs(), queue.multiprocessors / product.cluster);
  return start(
      convolve<Block>,
      {dim3(clusters * product.cluster), dim3(Block::kThreads), Block::kBytes, product.cluster},
      queue, product);
}

template <class T>
cudaError_t launch_as(const Convolution& work, const Queue& queue) {
  const std::optional<Product> product = lay_out(work);
  if (!product) return cudaErrorInvalidValue;
  const cudaError_t error = start_product<T>(*product, work.tiling.tile, queue);
  if (error != cudaSuccess || work.tiling.splits == 1) return error;

  const Shape& shape = work.output_shape;
  const Rows rows{work.partials,
                  work.output,
                  work.element,
                  static_cast<int>(shape.batch),
                  static_cast<int>(shape.pixels()),
                  static_cast<int>(shape.channels)};
  const auto blocks = static_cast<unsigned>(
      divide_up(shape.pixels() * shape.channels, kSplitLanes * kElementwiseThreads));
  return start(add_splits<T>, {dim3(blocks, rows.batch), dim3(kElementwiseThreads)}, queue,
               Epilogue{rows, nullptr, Activation::None, work.addend, work.addend_per_batch, 0},
               work.tiling.splits);
}

}  // namespace

int launch(const Convolution& convolution, const Queue& queue) {
  if (convolution.element == Element::Bf16) return launch_as<__nv_bfloat16>(convolution, queue);
  return launch_as<__half>(convolution, queue);
}

}  // namespace overpaint::cuda::hopper

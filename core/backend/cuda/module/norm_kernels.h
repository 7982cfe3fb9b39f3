// A group norm is three launches: sums over each split of the pixels, their merging, and the norm.
// LibTorch's has one block for each group, and turns NHWC into NCHW and back.
#pragma once

#include "backend/cuda/module/lanes.h"

namespace overpaint::cuda {

/// Sums are of the distance from the first pixel, so that a large mean does not cancel the
/// variance.
template <class L>
__global__ void sum_splits(GroupNorm norm) {
  constexpr int kTile = kColumns * L::kCount;
  __shared__ float shared[kRows][2 * kTile + 1];
  const Rows& rows = norm.rows;
  const Share share(L::kCount);
  L sums{};
  L squares{};
  if (share.channel < rows.channels) {
    const L origin = L::load(rows.input, share.at(rows, 0));
    for (int pixel = share.first_pixel; pixel < rows.pixels; pixel += share.pixel_stride) {
      const L x = L::load(rows.input, share.at(rows, pixel));
      for (int lane = 0; lane < L::kCount; ++lane) {
        sums[lane] += x[lane] - origin[lane];
        squares[lane] += (x[lane] - origin[lane]) * (x[lane] - origin[lane]);
      }
    }
  }
  for (int lane = 0; lane < L::kCount; ++lane) {
    const unsigned slot = 2 * (threadIdx.x * L::kCount + lane);
    shared[threadIdx.y][slot] = sums[lane];
    shared[threadIdx.y][slot + 1] = squares[lane];
  }
  __syncthreads();

  const auto slot = static_cast<int>(threadIdx.y * kColumns + threadIdx.x);
  const int channel = static_cast<int>(blockIdx.y) * kTile + slot / 2;
  if (slot >= 2 * kTile || channel >= rows.channels) return;
  float total = 0;
  for (const auto& row : shared) total += row[slot];
  const int64_t split = int64_t{share.entry} * gridDim.x + blockIdx.x;
  norm.partials[2 * (split * rows.channels + channel) + slot % 2] = total;
}

constexpr int kMergingWarps = 8;

/// On a grid of (groups, batch).
template <class L>
__global__ void merge_splits(GroupNorm norm, int splits) {
  __shared__ double shared[kMergingWarps][2];
  const Rows& rows = norm.rows;
  const int width = rows.channels / norm.groups;
  const int64_t entry = blockIdx.y;
  const auto thread = static_cast<int>(threadIdx.y * kWarp + threadIdx.x);
  double sum = 0;
  double squares = 0;
  for (int item = thread; item < splits * width; item += kMergingWarps * kWarp) {
    const int channel = static_cast<int>(blockIdx.x) * width + item % width;
    const float* partial =
        norm.partials + 2 * ((entry * splits + item / width) * rows.channels + channel);
    const double origin = L::element(rows.input, entry * rows.pixels * rows.channels + channel);
    const double origins = item < width ? origin * rows.pixels : 0;
    sum += partial[0] + origins;
    squares += partial[1] + origin * (2.0 * partial[0] + origins);
  }
  sum = sum_over_warp(sum);
  squares = sum_over_warp(squares);
  if (threadIdx.x == 0) {
    shared[threadIdx.y][0] = sum;
    shared[threadIdx.y][1] = squares;
  }
  __syncthreads();

  if (thread != 0) return;
  for (int warp = 1; warp < kMergingWarps; ++warp) {
    sum += shared[warp][0];
    squares += shared[warp][1];
  }
  const double count = static_cast<double>(rows.pixels) * width;
  const double mean = sum / count;
  const double variance = squares / count - mean * mean;
  double* statistics = norm.statistics + 2 * (entry * norm.groups + blockIdx.x);
  statistics[0] = mean;
  statistics[1] = variance < 0 ? 0 : variance;
}

template <class L>
__global__ void normalise_groups(GroupNorm norm) {
  const Rows& rows = norm.rows;
  const Share share(L::kCount);
  if (share.channel >= rows.channels) return;
  L means;
  L scales = L::load(norm.scale, share.channel);
  const L biases = L::load(norm.bias, share.channel);
  for (int lane = 0; lane < L::kCount; ++lane) {
    const int group = (share.channel + lane) / (rows.channels / norm.groups);
    const double* statistics = norm.statistics + 2 * (int64_t{share.entry} * norm.groups + group);
    means[lane] = static_cast<float>(statistics[0]);
    scales[lane] *= rsqrtf(static_cast<float>(statistics[1]) + norm.epsilon);
  }
  for (int pixel = share.first_pixel; pixel < rows.pixels; pixel += share.pixel_stride) {
    L x = L::load(rows.input, share.at(rows, pixel));
    for (int lane = 0; lane < L::kCount; ++lane) {
      x[lane] = (x[lane] - means[lane]) * scales[lane] + biases[lane];
      if (norm.silu) x[lane] = times_sigmoid(x[lane], 1);
    }
    x.store(rows.output, share.at(rows, pixel));
  }
}

constexpr int kLayerNormWarps = 4;

/// A warp takes one row, on a grid of (pixels, batch). Its later passes are served by the cache.
template <class L>
__global__ void normalise_rows(LayerNorm norm) {
  const Rows& rows = norm.rows;
  const auto pixel = static_cast<int>(blockIdx.x * kLayerNormWarps + threadIdx.y);
  if (pixel >= rows.pixels) return;
  const int64_t start = (int64_t{blockIdx.y} * rows.pixels + pixel) * rows.channels;
  const int first = static_cast<int>(threadIdx.x) * L::kCount;
  constexpr int kStride = kWarp * L::kCount;
  const auto mean_of = [&](auto term) {
    float sum = 0;
    for (int channel = first; channel < rows.channels; channel += kStride) {
      const L x = L::load(rows.input, start + channel);
      for (int lane = 0; lane < L::kCount; ++lane) sum += term(x[lane]);
    }
    return sum_over_warp(sum) / static_cast<float>(rows.channels);
  };
  const float mean = mean_of([](float x) { return x; });
  const float factor =
      rsqrtf(mean_of([mean](float x) { return (x - mean) * (x - mean); }) + norm.epsilon);

  for (int channel = first; channel < rows.channels; channel += kStride) {
    L x = L::load(rows.input, start + channel);
    const L scales = L::load(norm.scale, channel);
    for (int lane = 0; lane < L::kCount; ++lane) x[lane] = (x[lane] - mean) * factor * scales[lane];
    x.add(norm.bias, channel);
    x.store(rows.output, start + channel);
  }
}

}  // namespace overpaint::cuda

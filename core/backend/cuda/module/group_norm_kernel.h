// Group norm in NHWC, on a grid of (splits of the pixels, blocks of groups, batch). With one split
// it is a single launch. With several, a first launch measures each split, and the second merges
// the results. LibTorch's kernel has one block for each group, and turns NHWC into NCHW and back.
#pragma once

#include "backend/cuda/module/lanes.h"

namespace overpaint::cuda {

struct alignas(8) Moments {
  float mean;
  float variance;
};

/// A whole warp merges the moments of `parts` parts, which hold `size` values in all. Distances
/// from the mean are summed, as a sum of squares would cancel when the mean is large.
template <class MomentsOf, class SizeOf>
__device__ Moments merge_moments(int parts, float size, MomentsOf moments_of, SizeOf size_of) {
  const auto lane = static_cast<int>(threadIdx.x % kWarp);
  float sum = 0;
#pragma unroll 2
  for (int part = lane; part < parts; part += kWarp) sum += size_of(part) * moments_of(part).mean;
  const float mean = sum_over_warp(sum) / size;
  float squares = 0;
#pragma unroll 2
  for (int part = lane; part < parts; part += kWarp) {
    const Moments own = moments_of(part);
    squares += size_of(part) * (own.variance + (own.mean - mean) * (own.mean - mean));
  }
  return {mean, sum_over_warp(squares) / size};
}

/// A block's groups and pixels. A thread keeps to the same channels, and strides down the pixels.
template <class L>
struct GroupBlock {
  static constexpr int kWarps = kGroupNormThreads / kWarp;

  const GroupNorm& norm;
  int thread = static_cast<int>(threadIdx.x);
  int width = norm.rows.channels / norm.groups;
  int columns = norm.block_groups * width / L::kCount;
  int thread_rows = kGroupNormThreads / columns;
  int column = thread % columns;
  int row = thread / columns;
  int channel = (static_cast<int>(blockIdx.y) * columns + column) * L::kCount;
  int first_group = static_cast<int>(blockIdx.z * norm.groups + blockIdx.y * norm.block_groups);
  int split_pixels = (norm.rows.pixels + norm.splits - 1) / norm.splits;
  int pixels = pixels_of(static_cast<int>(blockIdx.x));
  int64_t origin = (int64_t{blockIdx.z} * norm.rows.pixels + int64_t{blockIdx.x} * split_pixels) *
                       norm.rows.channels +
                   channel;

  __device__ int pixels_of(int split) const {
    return min(split_pixels, norm.rows.pixels - split * split_pixels);
  }

  /// Calls `use(values, index)` for each of the thread's pixels, with several loads in flight.
  template <class Use>
  __device__ void for_each_pixel(Use use) const {
    constexpr int kInFlight = 4;
    if (row >= thread_rows) return;
#pragma unroll 1
    for (int first = row; first < pixels; first += kInFlight * thread_rows) {
      const auto index = [&](int turn) {
        return origin + int64_t{min(first + turn * thread_rows, pixels - 1)} * norm.rows.channels;
      };
      typename L::Stored stored[kInFlight];
      for (int turn = 0; turn < kInFlight; ++turn) {
        stored[turn] = L::fetch(norm.rows.input, index(turn));
      }
      for (int turn = 0; turn < kInFlight; ++turn) {
        if (first + turn * thread_rows < pixels) use(L::widen(stored[turn]), index(turn));
      }
    }
  }

  /// Calls `store(group, moments)` in one thread for each group, over the block's pixels.
  template <class Store>
  __device__ void measure(Store store) const {
    __shared__ Moments by_lane[L::kCount][kGroupNormThreads + 1];
    __shared__ float counts[kGroupNormThreads];
    L shift{};
    L sums{};
    L squares{};
    float count = 0;
    for_each_pixel([&](const L& x, int64_t) {
      if (count == 0) shift = x;
      count += 1;
      for (int lane = 0; lane < L::kCount; ++lane) {
        sums[lane] += x[lane] - shift[lane];
        squares[lane] += (x[lane] - shift[lane]) * (x[lane] - shift[lane]);
      }
    });
    const float share = __fdividef(1, fmaxf(count, 1));
    for (int lane = 0; lane < L::kCount; ++lane) {
      const float offset = sums[lane] * share;
      by_lane[lane][thread] = {shift[lane] + offset, squares[lane] * share - offset * offset};
    }
    counts[thread] = count;
    __syncthreads();

    // A part is one channel of one row of threads. The product finds the row without dividing.
    const float inverse_width = 1.F / static_cast<float>(width);
    const auto row_of = [&](int part) {
      return static_cast<int>((static_cast<float>(part) + 0.5F) * inverse_width);
    };
#pragma unroll 1
    for (int group = thread / kWarp; group < norm.block_groups; group += kWarps) {
      const auto moments_of = [&](int part) {
        const auto at = static_cast<unsigned>((group - row_of(part)) * width + part);
        return by_lane[at % L::kCount][row_of(part) * columns + at / L::kCount];
      };
      const Moments moments =
          merge_moments(thread_rows * width, static_cast<float>(pixels) * static_cast<float>(width),
                        moments_of, [&](int part) { return counts[row_of(part) * columns]; });
      if (thread % kWarp == 0) store(group, moments);
    }
  }

  __device__ Moments* partials_of(int group) const {
    return reinterpret_cast<Moments*>(norm.partials) + int64_t{first_group + group} * norm.splits;
  }

  /// Fills `moments` for each of the block's groups, over the whole picture.
  __device__ void find_moments(Moments* moments) const {
    if (norm.statistics_given) {
      if (thread >= norm.block_groups) return;
      const double* given = norm.statistics + 2 * int64_t{first_group + thread};
      moments[thread] = {static_cast<float>(given[0]), static_cast<float>(given[1])};
      return;
    }
    const auto store = [&](int group, Moments found) {
      moments[group] = found;
      if (!norm.statistics || blockIdx.x != 0) return;
      double* wanted = norm.statistics + 2 * int64_t{first_group + group};
      wanted[0] = found.mean;
      wanted[1] = found.variance;
    };
    if (norm.splits == 1) return measure(store);
#pragma unroll 1
    for (int group = thread / kWarp; group < norm.block_groups; group += kWarps) {
      const Moments merged = merge_moments(
          norm.splits, static_cast<float>(norm.rows.pixels),
          [&](int split) { return partials_of(group)[split]; },
          [&](int split) { return static_cast<float>(pixels_of(split)); });
      if (thread % kWarp == 0) store(group, merged);
    }
  }
};

template <class L>
__global__ void __launch_bounds__(kGroupNormThreads) measure_splits(GroupNorm norm) {
  const GroupBlock<L> block{norm};
  wait_for_earlier_kernels();
  block.measure([&](int group, Moments found) { block.partials_of(group)[blockIdx.x] = found; });
}

template <class L>
__global__ void __launch_bounds__(kGroupNormThreads) normalise_groups(GroupNorm norm) {
  __shared__ Moments moments[kGroupNormThreads];
  const GroupBlock<L> block{norm};
  L scales = L::load(norm.scale, block.channel);
  const L biases = L::load(norm.bias, block.channel);
  int groups[L::kCount];
  for (int lane = 0; lane < L::kCount; ++lane) {
    groups[lane] = (block.column * L::kCount + lane) / block.width;
  }
  wait_for_earlier_kernels();
  block.find_moments(moments);
  __syncthreads();

  L means;
  for (int lane = 0; lane < L::kCount; ++lane) {
    means[lane] = moments[groups[lane]].mean;
    scales[lane] *= rsqrtf(fmaxf(moments[groups[lane]].variance, 0) + norm.epsilon);
  }
  block.for_each_pixel([&](L x, int64_t index) {
    for (int lane = 0; lane < L::kCount; ++lane) {
      x[lane] = (x[lane] - means[lane]) * scales[lane] + biases[lane];
      if (norm.silu) x[lane] = times_sigmoid(x[lane], 1);
    }
    x.store(norm.rows.output, index);
  });
}

}  // namespace overpaint::cuda

#pragma once

#include "backend/cuda/module/lanes.h"

namespace overpaint::cuda {

constexpr int kLayerNormWarps = 4;

/// A warp takes one row, on a grid of (pixels, batch). Each thread keeps its first `kInRegisters`
/// accesses in registers, and reads the rest of a longer row again from the cache.
template <class L, int kInRegisters>
__global__ void normalise_rows(LayerNorm norm) {
  using Stored = typename L::Stored;
  constexpr int kStride = kWarp * L::kCount;
  const Rows& rows = norm.rows;
  const int pixel =
      min(static_cast<int>(blockIdx.x * kLayerNormWarps + threadIdx.y), rows.pixels - 1);
  const int64_t start = (int64_t{blockIdx.y} * rows.pixels + pixel) * rows.channels;
  const int first = static_cast<int>(threadIdx.x) * L::kCount;
  const auto register_channel = [&](int turn) {
    return min(first + turn * kStride, rows.channels - L::kCount);
  };

  Stored scales[kInRegisters];
  Stored biases[kInRegisters];
  Stored values[kInRegisters];
  for (int turn = 0; turn < kInRegisters; ++turn) {
    scales[turn] = L::fetch(norm.scale, register_channel(turn));
    biases[turn] = L::fetch(norm.bias, register_channel(turn));
  }
  wait_for_earlier_kernels();
  for (int turn = 0; turn < kInRegisters; ++turn) {
    values[turn] = L::fetch(rows.input, start + register_channel(turn));
  }
  // Calls `use(values, scales, biases, channel)` for each of the thread's accesses.
  const auto for_each_access = [&](auto use) {
    for (int turn = 0; turn < kInRegisters; ++turn) {
      const int channel = first + turn * kStride;
      if (channel < rows.channels) use(L::widen(values[turn]), scales[turn], biases[turn], channel);
    }
#pragma unroll 1
    for (int channel = first + kInRegisters * kStride; channel < rows.channels;
         channel += kStride) {
      use(L::load(rows.input, start + channel), L::fetch(norm.scale, channel),
          L::fetch(norm.bias, channel), channel);
    }
  };
  const auto mean_of = [&](auto term) {
    float sum = 0;
    for_each_access([&](const L& x, const Stored&, const Stored&, int) {
      for (int lane = 0; lane < L::kCount; ++lane) sum += term(x[lane]);
    });
    return sum_over_warp(sum) / static_cast<float>(rows.channels);
  };
  const float mean = mean_of([](float x) { return x; });
  const float factor =
      rsqrtf(mean_of([mean](float x) { return (x - mean) * (x - mean); }) + norm.epsilon);

  for_each_access([&](L x, const Stored& stored_scale, const Stored& stored_bias, int channel) {
    const L scale = L::widen(stored_scale);
    const L bias = L::widen(stored_bias);
    for (int lane = 0; lane < L::kCount; ++lane) {
      x[lane] = (x[lane] - mean) * factor * scale[lane] + bias[lane];
    }
    x.store(rows.output, start + channel);
  });
}

}  // namespace overpaint::cuda

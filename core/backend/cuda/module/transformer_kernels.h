// The norms of diffusion transformers and language models.
#pragma once

#include "backend/cuda/module/elementwise_kernels.h"
#include "backend/cuda/module/layer_norm_kernel.h"

namespace overpaint::cuda {

/// A warp takes one row, on a grid of (pixels, batch). Its later passes read the row from the
/// cache.
template <class L>
__global__ void modulate_rows(ModulatedNorm norm) {
  const Rows& rows = norm.rows;
  const int pixel =
      min(static_cast<int>(blockIdx.x * kLayerNormWarps + threadIdx.y), rows.pixels - 1);
  const int64_t start = (int64_t{blockIdx.y} * rows.pixels + pixel) * rows.channels;
  const int64_t vector = int64_t{blockIdx.y} * rows.channels;
  const int first = static_cast<int>(threadIdx.x) * L::kCount;
  wait_for_earlier_kernels();

  const auto mean_of = [&](auto term) {
    float sum = 0;
    for (int channel = first; channel < rows.channels; channel += kWarp * L::kCount) {
      const L x = L::load(rows.input, start + channel);
      for (int lane = 0; lane < L::kCount; ++lane) sum += term(x[lane]);
    }
    return sum_over_warp(sum) / static_cast<float>(rows.channels);
  };
  const float mean = norm.subtracts_mean ? mean_of([](float x) { return x; }) : 0;
  const float factor =
      rsqrtf(mean_of([mean](float x) { return (x - mean) * (x - mean); }) + norm.epsilon);

  for (int channel = first; channel < rows.channels; channel += kWarp * L::kCount) {
    L x = L::load(rows.input, start + channel);
    for (int lane = 0; lane < L::kCount; ++lane) x[lane] = (x[lane] - mean) * factor;
    if (norm.weight) x.multiply(norm.weight, channel, norm.weight_offset);
    if (norm.scale) x.multiply(norm.scale, vector + channel, 1);
    if (norm.shift) x.add(norm.shift, vector + channel);
    for (int lane = 0; norm.silu && lane < L::kCount; ++lane) x[lane] = times_sigmoid(x[lane], 1);
    x.store(rows.output, start + channel);
  }
}

/// Each thread writes one vector. It sums its whole head by itself, which its neighbours in the
/// warp read at the same time, so that a head of any width needs no exchange between threads.
template <class L>
__global__ void normalise_heads(QkNorm norm) {
  const Rows& rows = norm.rows;
  const Access access(rows, L::kCount);
  wait_for_earlier_kernels();
  if (access.pixel >= rows.pixels) return;
  const int own = access.channel % norm.head_width;
  const int64_t head = access.index - own;

  float squares = 0;
  for (int channel = 0; norm.weight && channel < norm.head_width; channel += L::kCount) {
    const L x = L::load(rows.input, head + channel);
    for (int lane = 0; lane < L::kCount; ++lane) squares += x[lane] * x[lane];
  }
  const float factor = rsqrtf(squares / static_cast<float>(norm.head_width) + norm.epsilon);
  const auto normalised = [&](int channel) {
    L x = L::load(rows.input, head + channel);
    if (!norm.weight) return x;
    for (int lane = 0; lane < L::kCount; ++lane) x[lane] *= factor;
    x.multiply(norm.weight, channel, norm.weight_offset);
    return x;
  };

  L x = normalised(own);
  if (norm.rotations) {
    const int half = norm.head_width / 2;
    const bool is_pair_in_vector = !norm.rotates_halves && L::kCount > 1;
    const L others =
        is_pair_in_vector
            ? x
            : normalised(norm.rotates_halves ? (own + half) % norm.head_width : own ^ 1);
    const float* cosines =
        norm.rotations +
        (int64_t{access.entry} * norm.table_rows + access.pixel) * 2 * norm.head_width + own;
    for (int lane = 0; lane < L::kCount; ++lane) {
      const float partner = is_pair_in_vector ? others[(lane ^ 1) % L::kCount] : others[lane];
      const bool is_first = norm.rotates_halves ? own < half : (own + lane) % 2 == 0;
      x[lane] = x[lane] * cosines[lane] +
                (is_first ? -partner : partner) * cosines[norm.head_width + lane];
    }
  }
  x.store(rows.output, access.index);
}

}  // namespace overpaint::cuda

#pragma once

#include "backend/cuda/module/lanes.h"

namespace overpaint::cuda {

__device__ inline float gelu(float x) { return x * (1 + erff(x * 0.70710678F)) / 2; }

__device__ inline float activate(float x, float gate, Activation activation) {
  switch (activation) {
    case Activation::Silu: return times_sigmoid(x, 1);
    case Activation::Gelu: return gelu(x);
    case Activation::QuickGelu: return times_sigmoid(x, 1.702F);
    case Activation::Geglu: return x * gelu(gate);
    case Activation::None: break;
  }
  return x;
}

/// Which row of the input, counted in rows of one phase, gives that pixel of the result.
__device__ inline int64_t source_row(const Epilogue& work, int64_t entry, int pixel) {
  const int width = work.upsampled_width;
  if (width == 0) return entry * work.rows.pixels + pixel;
  const int y = pixel / width;
  const int x = pixel % width;
  const int64_t line = entry * (work.rows.pixels / width / 2 + 1) + (y + 1) / 2;
  const int phase = 2 * (y % 2) + x % 2;
  return 4 * (line * (width / 2 + 1) + (x + 1) / 2) + phase;
}

template <class L>
__global__ void finish(Epilogue work) {
  const Rows& rows = work.rows;
  const Share share(L::kCount);
  if (share.channel >= rows.channels) return;
  const bool gated = work.activation == Activation::Geglu;
  const auto with_bias = [&](int64_t row, int channel) {
    L x = L::load(rows.input, row * rows.channels * (gated ? 2 : 1) + channel);
    if (work.bias) x.add(work.bias, channel);
    return x;
  };
  for (int pixel = share.first_pixel; pixel < rows.pixels; pixel += share.pixel_stride) {
    const int64_t row = source_row(work, share.entry, pixel);
    L x = with_bias(row, share.channel);
    const L gates = gated ? with_bias(row, rows.channels + share.channel) : x;
    for (int lane = 0; lane < L::kCount; ++lane) {
      x[lane] = activate(x[lane], gates[lane], work.activation);
    }
    if (work.addend) {
      x.add(work.addend, work.addend_per_batch
                             ? int64_t{share.entry} * rows.channels + share.channel
                             : share.at(rows, pixel));
    }
    x.store(rows.output, share.at(rows, pixel));
  }
}

}  // namespace overpaint::cuda

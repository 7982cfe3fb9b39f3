// Kernels in which each thread writes one vector of the result, on a grid of (vectors, batch).
#pragma once

#include "backend/cuda/module/lanes.h"

namespace overpaint::cuda {

constexpr int kElementwiseThreads = 256;

/// The calling thread's place in the result. The last block's spare threads lie past its end.
struct Access {
  int entry;
  int pixel;
  int channel;
  int64_t row;
  int64_t index;

  __device__ Access(const Rows& rows, int lanes) : entry(static_cast<int>(blockIdx.y)) {
    const unsigned access = blockIdx.x * kElementwiseThreads + threadIdx.x;
    const auto columns = static_cast<unsigned>(rows.channels / lanes);
    pixel = static_cast<int>(access / columns);
    channel = static_cast<int>(access % columns) * lanes;
    row = int64_t{entry} * rows.pixels + pixel;
    index = row * rows.channels + channel;
  }

  /// The place in an operand that has the result's shape, or is one vector for each batch entry.
  __device__ int64_t operand_index(const Rows& rows, bool per_batch) const {
    return per_batch ? int64_t{entry} * rows.channels + channel : index;
  }
};

__device__ inline float activate(float x, float paired, Activation activation) {
  switch (activation) {
    case Activation::Silu: return times_sigmoid(x, 1);
    case Activation::Gelu: return gelu(x);
    case Activation::QuickGelu: return times_sigmoid(x, 1.702F);
    case Activation::Geglu: return x * gelu(paired);
    case Activation::Swiglu: return times_sigmoid(x, 1) * paired;
    case Activation::TanhGelu: return times_sigmoid(x, 1.595769122F + 0.0713548163F * x * x);
    case Activation::Tanh: return tanhf(x);
    case Activation::Sigmoid: return __fdividef(1, 1 + __expf(-x));
    case Activation::Relu: return x < 0 ? 0 : x;
    case Activation::LeakyRelu: return x < 0 ? x * kLeakySlope : x;
    case Activation::Prelu: return x < 0 ? x * paired : x;
    case Activation::None: break;
  }
  return x;
}

/// The input row that gives this thread's pixel. For an upsampling, each phase counts as a row.
__device__ inline int64_t source_row(const Epilogue& work, const Access& access) {
  const int width = work.upsampled_width;
  if (width == 0) return access.row;
  const int y = access.pixel / width;
  const int x = access.pixel % width;
  const int64_t line = int64_t{access.entry} * (work.rows.pixels / width / 2 + 1) + (y + 1) / 2;
  const int phase = 2 * (y % 2) + x % 2;
  return 4 * (line * (width / 2 + 1) + (x + 1) / 2) + phase;
}

template <class L>
__global__ void apply_epilogue(Epilogue work) {
  const Rows& rows = work.rows;
  const Access access(rows, L::kCount);
  wait_for_earlier_kernels();
  if (access.pixel >= rows.pixels) return;
  const bool gated = work.activation == Activation::Geglu || work.activation == Activation::Swiglu;
  const int64_t start = source_row(work, access) * rows.channels * (gated ? 2 : 1);
  const auto with_bias = [&](int channel) {
    L x = L::load(rows.input, start + channel);
    if (work.bias) x.add(work.bias, channel);
    return x;
  };
  L x = with_bias(access.channel);
  L paired = gated ? with_bias(rows.channels + access.channel) : x;
  if (work.slopes) paired = L::load(work.slopes, access.channel);
  for (int lane = 0; lane < L::kCount; ++lane) {
    x[lane] = activate(x[lane], paired[lane], work.activation);
  }
  if (work.gate) x.multiply(work.gate, access.operand_index(rows, work.gate_per_batch));
  if (work.addend) x.add(work.addend, access.operand_index(rows, work.addend_per_batch));
  x.store(rows.output, access.index);
}

template <class L>
__global__ void concatenate(Concat work) {
  const Rows& rows = work.rows;
  const Access access(rows, L::kCount);
  wait_for_earlier_kernels();
  if (access.pixel >= rows.pixels) return;
  const int first = work.first_channels;
  L::put(rows.output, access.index,
         access.channel < first ? L::fetch(rows.input, access.row * first + access.channel)
                                : L::fetch(work.second, access.row * (rows.channels - first) +
                                                            access.channel - first));
}

}  // namespace overpaint::cuda

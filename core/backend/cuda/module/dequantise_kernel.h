// Widens a quantised weight just before its product.
#pragma once

#include "backend/cuda/module/lanes.h"
#include "backend/cuda/module/start.h"

namespace overpaint::cuda {

constexpr int kDequantiseThreads = 256;
/// A warp then holds the largest group that ConvRot rotates.
constexpr int kValuesPerThread = kMaxBlockValues / kWarp;

/// One level of ConvRot's rotation: of four values that lie `Stride` apart, each becomes half of
/// their sum minus the opposite one.
template <int Stride, class Values>
__device__ void rotate_fours(Values& values) {
  const auto partners = [](const Values& own, int distance) {
    Values others;
    for (int index = 0; index < kValuesPerThread; ++index) {
      others[index] = distance < kValuesPerThread
                          ? own[(index ^ distance) % kValuesPerThread]
                          : __shfl_xor_sync(~0U, own[index], distance / kValuesPerThread);
    }
    return others;
  };
  const Values near = partners(values, Stride);
  Values differences;
  for (int index = 0; index < kValuesPerThread; ++index)
    differences[index] = values[index] - near[index];
  const Values far = partners(differences, 2 * Stride);
  for (int index = 0; index < kValuesPerThread; ++index)
    values[index] = (values[index] + near[index] + far[index]) / 2;
}

/// Each thread decodes neighbouring values. The last block's spare threads take part in the
/// rotation, and write nothing.
template <class T, class Format>
__global__ void dequantise(Dequantise work) {
  const QuantisedRows& matrix = work.matrix;
  const int64_t own = (int64_t{blockIdx.x} * kDequantiseThreads + threadIdx.x) * kValuesPerThread;
  const bool is_spare = own >= matrix.rows * matrix.columns;
  const int64_t first = is_spare ? 0 : own;
  wait_for_earlier_kernels();

  Lanes<T, kValuesPerThread> values;
  const uint8_t* block = matrix.block_at<Format>(0, first);
  const auto in_block =
      static_cast<unsigned>(first) % Format::kValues / kValuesPerThread * kValuesPerThread;
  for (int index = 0; index < kValuesPerThread; ++index)
    values[index] =
        Format::template decode<blocks::OneValue>(block, static_cast<int>(in_block + index));
  if (matrix.rotation >= 4) rotate_fours<1>(values);
  if (matrix.rotation >= 16) rotate_fours<4>(values);
  if (matrix.rotation >= 64) rotate_fours<16>(values);
  if (matrix.rotation >= 256) rotate_fours<64>(values);
  if (matrix.scales || matrix.fp8_scales) {
    const float scale = matrix.scale_at(first / matrix.columns, first % matrix.columns);
    for (int index = 0; index < kValuesPerThread; ++index) values[index] *= scale;
  }
  if (!is_spare) values.store(work.rows.output, first);
}

}  // namespace overpaint::cuda

#pragma once

#include "backend/cpu/simd/functions.h"

namespace overpaint::cpu {
namespace {

template <class T>
void moments(const Rows& rows, float* means, float* squares) {
  const auto* input = static_cast<const T*>(rows.input);
  const auto count = static_cast<float>(rows.count);
  for (int64_t at = 0; at < rows.channels; at += kLanes) {
    const int64_t lanes = rows.channels - at;
    // Sums of differences from the first row do not cancel where the mean is large.
    const Floats origin = load(input + at, lanes);
    Floats sum{};
    Floats square_sum{};
    for (int64_t row = 0; row < rows.count; ++row) {
      const Floats x = load(input + row * rows.channels + at, lanes) - origin;
      sum += x;
      square_sum += x * x;
    }
    store(means + at, origin + sum / count, lanes);
    store(squares + at, square_sum - sum * sum / count, lanes);
  }
}

template <class T>
void scale_and_shift(const Rows& rows, const float* scale, const float* shift, bool silu) {
  for (int64_t row = 0; row < rows.count; ++row) {
    const T* input = static_cast<const T*>(rows.input) + row * rows.channels;
    T* output = static_cast<T*>(rows.output) + row * rows.channels;
    for (int64_t at = 0; at < rows.channels; at += kLanes) {
      const int64_t lanes = rows.channels - at;
      const Floats y = load(input + at, lanes) * load(scale + at, lanes) + load(shift + at, lanes);
      store(output + at, silu ? swish<T>(y, 1) : y, lanes);
    }
  }
}

template <class T>
void layer_norm(const Rows& rows, const float* scale, const float* bias, float epsilon) {
  const auto channels = static_cast<float>(rows.channels);
  for (int64_t row = 0; row < rows.count; ++row) {
    const T* input = static_cast<const T*>(rows.input) + row * rows.channels;
    T* output = static_cast<T*>(rows.output) + row * rows.channels;
    Floats sum{};
    for (int64_t at = 0; at < rows.channels; at += kLanes)
      sum += load(input + at, rows.channels - at);
    const float mean = sum_of_lanes(sum) / channels;

    Floats squares{};
    for (int64_t at = 0; at < rows.channels; at += kLanes) {
      Floats x = load(input + at, rows.channels - at) - mean;
      if (rows.channels - at < kLanes) [[unlikely]] {
        x = load(reinterpret_cast<const float*>(&x), rows.channels - at);
      }
      squares += x * x;
    }
    const float factor = 1 / __builtin_sqrtf(sum_of_lanes(squares) / channels + epsilon);

    for (int64_t at = 0; at < rows.channels; at += kLanes) {
      const int64_t lanes = rows.channels - at;
      const Floats x = (load(input + at, lanes) - mean) * factor;
      store(output + at, x * load(scale + at, lanes) + load(bias + at, lanes), lanes);
    }
  }
}

}  // namespace
}  // namespace overpaint::cpu

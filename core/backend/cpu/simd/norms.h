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

/// The factor that gives `count` values a root mean square of 1.
template <class T>
float inverse_rms(const T* values, int64_t count, float epsilon) {
  Floats squares{};
  for (int64_t at = 0; at < count; at += kLanes) {
    const Floats x = load(values + at, count - at);
    squares += x * x;
  }
  return 1 / __builtin_sqrtf(sum_of_lanes(squares) / static_cast<float>(count) + epsilon);
}

template <class T>
void rms_norm(const Rows& rows, const float* scale, const float* bias, float epsilon, bool silu) {
  for (int64_t row = 0; row < rows.count; ++row) {
    const T* input = static_cast<const T*>(rows.input) + row * rows.channels;
    T* output = static_cast<T*>(rows.output) + row * rows.channels;
    const float factor = inverse_rms(input, rows.channels, epsilon);
    for (int64_t at = 0; at < rows.channels; at += kLanes) {
      const int64_t lanes = rows.channels - at;
      const Floats y =
          load(input + at, lanes) * factor * load(scale + at, lanes) + load(bias + at, lanes);
      store(output + at, silu ? swish<T>(y, 1) : y, lanes);
    }
  }
}

/// Turns each pair of neighbouring lanes (a, b) into (-b, a).
inline Floats turn_pairs(Floats x) {
  using Pairs [[gnu::vector_size(4 * kLanes)]] = uint64_t;
  const auto pairs = __builtin_bit_cast(Pairs, x);
  return __builtin_bit_cast(Floats, (pairs << 32 | pairs >> 32) ^ 0x80000000);
}

template <class T>
void normalise_head(const T* input, T* output, const HeadNorm& norm, const float* cosines) {
  const float factor = norm.scale ? inverse_rms(input, norm.width, norm.epsilon) : 1;
  const int64_t span = norm.rotates_halves && cosines ? norm.width / 2 : norm.width;
  for (int64_t first = 0; first < span; first += kLanes) {
    const int64_t lanes = span - first;
    const auto normalised = [&](int64_t at) {
      const Floats x = load(input + at, lanes);
      return norm.scale ? x * factor * load(norm.scale + at, lanes) : x;
    };
    const auto rotate = [&](int64_t at, Floats x, Floats turned) {
      store(output + at,
            x * load(cosines + at, lanes) + turned * load(cosines + norm.width + at, lanes), lanes);
    };
    const Floats x = normalised(first);
    if (!cosines) {
      store(output + first, x, lanes);
    } else if (norm.rotates_halves) {
      const Floats partner = normalised(first + span);
      rotate(first, x, -partner);
      rotate(first + span, partner, x);
    } else {
      rotate(first, x, turn_pairs(x));
    }
  }
}

template <class T>
void qk_norm(const Rows& rows, const HeadNorm& norm) {
  for (int64_t row = 0; row < rows.count; ++row) {
    const float* cosines = norm.rotations ? norm.rotations + row * 2 * norm.width : nullptr;
    for (int64_t at = row * rows.channels; at < (row + 1) * rows.channels; at += norm.width)
      normalise_head(static_cast<const T*>(rows.input) + at, static_cast<T*>(rows.output) + at,
                     norm, cosines);
  }
}

template <class T>
void gate_rows(const Rows& rows, const void* gate, int64_t gate_stride, const void* addend) {
  for (int64_t row = 0; row < rows.count; ++row) {
    const T* factors = static_cast<const T*>(gate) + row * gate_stride;
    for (int64_t at = 0; at < rows.channels; at += kLanes) {
      const int64_t lanes = rows.channels - at;
      const int64_t index = row * rows.channels + at;
      Floats y = load(static_cast<const T*>(rows.input) + index, lanes) * load(factors + at, lanes);
      if (addend) y += load(static_cast<const T*>(addend) + index, lanes);
      store(static_cast<T*>(rows.output) + index, y, lanes);
    }
  }
}

}  // namespace
}  // namespace overpaint::cpu

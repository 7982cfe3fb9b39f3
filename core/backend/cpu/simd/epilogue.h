// Turns a product's sums into its result.
#pragma once

#include "backend/cpu/simd/functions.h"
#include "backend/cpu/simd/product.h"

namespace overpaint::cpu {
namespace {

/// Calls `use` with the activation, as a function of a pointer into a PanelRow and of its channel.
template <class T>
[[gnu::always_inline]] inline void with_activation(const Convolution& conv, const auto& use) {
  using Sums = const Floats*;
  switch (conv.activation) {
    case Activation::None: return use([](Sums x, int64_t) { return *x; });
    case Activation::Silu: return use([](Sums x, int64_t) { return swish<T>(*x, 1); });
    case Activation::Gelu: return use([](Sums x, int64_t) { return gelu<T>(*x); });
    case Activation::QuickGelu: return use([](Sums x, int64_t) { return swish<T>(*x, 1.702F); });
    case Activation::Geglu:
      return use([](Sums x, int64_t) { return *x * gelu<T>(x[kPanelVectors / 2]); });
    case Activation::Swiglu:
      return use([](Sums x, int64_t) { return swish<T>(*x, 1) * x[kPanelVectors / 2]; });
    case Activation::TanhGelu: return use([](Sums x, int64_t) { return tanh_gelu<T>(*x); });
    case Activation::Tanh: return use([](Sums x, int64_t) { return tanh(*x); });
    case Activation::Sigmoid: return use([](Sums x, int64_t) { return sigmoid<T>(*x); });
    case Activation::Relu: return use([](Sums x, int64_t) { return at_least(*x, Floats{}); });
    case Activation::LeakyRelu:
      return use([](Sums x, int64_t) { return at_least(*x, *x * kLeakySlope); });
    case Activation::Prelu:
      return use([slopes = static_cast<const T*>(conv.slopes), channels = conv.channels](
                     Sums x, int64_t channel) {
        return *x < 0 ? *x * load(slopes + channel, channels - channel) : *x;
      });
  }
}

template <class T, class Activate>
void write_rows(const Convolution& conv, const PanelRow* sums, Range rows, Range channels,
                Activate activate) {
  const int64_t pixels = conv.height * conv.width;
  const int64_t output_stride = conv.output_stride;
  const auto* gate = static_cast<const T*>(conv.gate);
  const auto* addend = static_cast<const T*>(conv.addend);
  T* output = static_cast<T*>(conv.output) + rows.begin * output_stride;
  int64_t batch = rows.begin / pixels;
  for (int64_t row = rows.begin; row < rows.end; ++row, ++sums, output += output_stride) {
    if (row == (batch + 1) * pixels) ++batch;
    const Floats* vector = sums->data();
    for (int64_t at = channels.begin; at < channels.end; at += kLanes) {
      const int64_t count = channels.end - at;
      Floats result = activate(vector++, at);
      if (gate) result *= load(gate + batch * conv.channels + at, count);
      if (addend)
        result +=
            load(addend + (conv.addend_per_batch ? batch : row) * conv.addend_stride + at, count);
      store(output + at, result, count);
    }
  }
}

/// Activates one panel's sums for those rows, applies the gate and the addend, and stores them.
template <class T>
void finish_rows(const Convolution& conv, const PanelRow* sums, Range rows, int64_t panel,
                 int64_t columns = kPanelWidth) {
  const int64_t width = is_gated(conv.activation) ? columns / 2 : columns;
  const Range channels{panel * width, std::min((panel + 1) * width, conv.channels)};
  with_activation<T>(conv,
                     [&](auto activate) { write_rows<T>(conv, sums, rows, channels, activate); });
}

}  // namespace

}  // namespace overpaint::cpu

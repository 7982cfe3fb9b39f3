// Turns a product's sums into its result.
#pragma once

#include "backend/cpu/simd/functions.h"
#include "backend/cpu/simd/product.h"

namespace overpaint::cpu {
namespace {

template <class T, class Activate>
void write_rows(const Convolution& conv, const PanelRow* sums, Range rows, int64_t panel,
                Activate activate) {
  const int64_t width = is_gated(conv.activation) ? kPanelWidth / 2 : kPanelWidth;
  const int64_t first = panel * width;
  const int64_t count = std::min(width, conv.channels - first);
  const int64_t pixels = conv.height * conv.width;
  const auto* gate = static_cast<const T*>(conv.gate);
  const auto* addend = static_cast<const T*>(conv.addend);
  int64_t batch = rows.begin / pixels;
  for (int64_t row = rows.begin; row < rows.end; ++row, ++sums) {
    if (row == (batch + 1) * pixels) ++batch;
    const int64_t in_result = row * conv.channels + first;
    const int64_t in_vector = batch * conv.channels + first;
    const int64_t in_addend = conv.addend_per_batch ? in_vector : in_result;
    for (int64_t at = 0; at < count; at += kLanes) {
      Floats result = activate(&(*sums)[at / kLanes]);
      if (gate) result *= load(gate + in_vector + at, count - at);
      if (addend) result += load(addend + in_addend + at, count - at);
      store(static_cast<T*>(conv.output) + in_result + at, result, count - at);
    }
  }
}

/// Activates one panel's sums for those rows, applies the gate and the addend, and stores them.
template <class T>
void finish_rows(const Convolution& conv, const PanelRow* sums, Range rows, int64_t panel) {
  using Sums = const Floats*;
  const auto write = [&](auto activate) { write_rows<T>(conv, sums, rows, panel, activate); };
  switch (conv.activation) {
    case Activation::None: return write([](Sums x) { return *x; });
    case Activation::Silu: return write([](Sums x) { return swish<T>(*x, 1); });
    case Activation::Gelu: return write([](Sums x) { return gelu<T>(*x); });
    case Activation::QuickGelu: return write([](Sums x) { return swish<T>(*x, 1.702F); });
    case Activation::Geglu: return write([](Sums x) { return *x * gelu<T>(x[kPanelVectors / 2]); });
    case Activation::Swiglu:
      return write([](Sums x) { return swish<T>(*x, 1) * x[kPanelVectors / 2]; });
    case Activation::TanhGelu: return write([](Sums x) { return tanh_gelu<T>(*x); });
    case Activation::Tanh: return write([](Sums x) { return tanh(*x); });
    case Activation::Sigmoid: return write([](Sums x) { return sigmoid<T>(*x); });
    case Activation::Relu: return write([](Sums x) { return at_least(*x, Floats{}); });
  }
}

}  // namespace

}  // namespace overpaint::cpu

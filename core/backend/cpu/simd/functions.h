#pragma once

#include <numbers>

#include "backend/cpu/simd/vector.h"

namespace overpaint::cpu {
namespace {

constexpr float kLog2E = std::numbers::log2e_v<float>;

/// 2 to the power of `x`, which is at most 126, to the precision of T. It stops falling at 2^-100,
/// well short of the subnormal numbers, on which some processors are slow.
template <class T>
inline Floats exp2(Floats x) {
  x = at_least(x, splat(-100));
  // Adding this leaves the nearest integer, plus the exponent's bias, in the lowest bits.
  constexpr float kRounder = 0x1.8p23F + 127;
  const Floats shifted = x + kRounder;
  const Floats f = x - (shifted - kRounder);
  Floats power;
  if constexpr (kIsBf16<T> || kIsInt16<T>) {
    power = ((0.0551716677F * f + 0.242611122F) * f + 0.693260986F) * f + 0.999928074F;
  } else {
    power = ((1.54035304e-4F * f + 1.33335581e-3F) * f + 9.61812911e-3F) * f + 5.55041087e-2F;
    power = ((power * f + 0.240226507F) * f + std::numbers::ln2_v<float>)*f + 1;
  }
  return power * as_floats(as_words(shifted) << 23);
}

/// `x` times the sigmoid of `slope * x`.
template <class T>
inline Floats swish(Floats x, float slope) {
  return x / (1 + exp2<T>(at_most(x * (-slope * kLog2E), splat(100))));
}

template <class T>
inline Floats sigmoid(Floats x) {
  return 1 / (1 + exp2<T>(at_most(x * -kLog2E, splat(100))));
}

/// The subtraction magnifies errors, so this is always in fp32's precision.
inline Floats tanh(Floats x) { return 2 * sigmoid<float>(2 * x) - 1; }

template <class T>
inline Floats tanh_gelu(Floats x) {
  return x * sigmoid<T>(x * (1.595769122F + 0.0713548163F * x * x));
}

/// With erfc from Abramowitz and Stegun, formula 7.1.26, whose error is under 1.5e-7.
template <class T>
inline Floats gelu(Floats x) {
  const Floats magnitude = as_floats(as_words(x) & 0x7FFFFFFF);
  const Floats t = 1 / (1 + magnitude * (0.3275911F / std::numbers::sqrt2_v<float>));
  const Floats series =
      ((((1.061405429F * t - 1.453152027F) * t + 1.421413741F) * t - 0.284496736F) * t +
       0.254829592F) *
      t;
  const Floats erfc = series * exp2<T>(x * x * (-kLog2E / 2));
  return at_least(x, Floats{}) - magnitude * erfc * 0.5F;
}

}  // namespace
}  // namespace overpaint::cpu

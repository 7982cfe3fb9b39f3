// How a graph describes its tensors. The SIMD and CUDA kernels include only this part of graph/, so
// that a new op does not rebuild them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace overpaint {

/// Every value is NHWC. A sequence of tokens has height 1, and a vector has width 1 too.
struct Shape {
  int64_t batch = 1;
  int64_t height = 1;
  int64_t width = 1;
  int64_t channels = 1;

  int64_t pixels() const { return height * width; }
  int64_t rows() const { return batch * pixels(); }
  int64_t elements() const { return rows() * channels; }
  Shape with_channels(int64_t count) const { return {batch, height, width, count}; }
  std::vector<int64_t> sizes() const { return {batch, height, width, channels}; }
  bool operator==(const Shape&) const = default;
};

/// A tensor in the model's files, by its name and shape in diffusers.
struct Weight {
  std::string name;
  std::vector<int64_t> shape;
  /// For a stacked weight, the names of the equally shaped tensors that make up its first axis.
  std::vector<std::string> parts = {};

  /// Stacks equally shaped weights along their first axis.
  static Weight stack(const std::vector<Weight>& weights);
  /// The tensors to read from the files: the parts of a stacked weight, or else the weight itself.
  std::vector<Weight> sources() const;
};

/// Geglu multiplies the first half of the channels by the GELU of the second. Swiglu multiplies the
/// SiLU of the first half by the second. LeakyRelu has a fixed slope below zero, and Prelu takes a
/// slope for each channel as its op's second input.
enum class Activation : uint8_t {
  None,
  Silu,
  Gelu,
  QuickGelu,
  Geglu,
  Swiglu,
  TanhGelu,
  Tanh,
  Sigmoid,
  Relu,
  LeakyRelu,
  Prelu
};

constexpr float kLeakySlope = 0.2F;

/// True for the activations that halve the channels.
[[gnu::always_inline]] constexpr bool is_gated(Activation activation) {
  return activation == Activation::Geglu || activation == Activation::Swiglu;
}

}  // namespace overpaint

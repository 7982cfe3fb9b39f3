// The tables of rotary position embeddings (RoPE).
#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace overpaint {

/// Collects the position of each token on several axes, and turns them into rotary angles.
class Positions {
 public:
  /// `axis_widths` says how many of a head's channels each axis rotates.
  Positions(std::vector<int> axis_widths, double theta)
      : axis_widths_(std::move(axis_widths)), theta_(theta) {}

  /// Adds `count` tokens at one position. Axes that it leaves out are 0.
  void add(std::initializer_list<int64_t> position, int64_t count = 1);
  /// Adds a picture's tokens row by row, at (frame, top + row, left + column).
  void add_picture(int64_t frame, int64_t height, int64_t width, int64_t top = 0, int64_t left = 0);
  int64_t size() const { return std::ssize(coordinates_) / std::ssize(axis_widths_); }

  /// [tokens, half of a head's width].
  at::Tensor angles() const;

 private:
  std::vector<int> axis_widths_;
  double theta_;
  std::vector<double> coordinates_;
};

/// The angle by which each pair of `width` channels turns from one position to the next.
at::Tensor rotary_frequencies(int width, double theta);

/// The second input of op::QkNorm, for one batch entry.
at::Tensor rotation_table(const at::Tensor& angles, bool rotates_halves = false);

}  // namespace overpaint

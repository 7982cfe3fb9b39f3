#pragma once

#include "backend/cpu/kernels.h"

namespace overpaint::cpu {

at::Tensor pad_to_multiple(const at::Tensor& x, int64_t axis, int64_t multiple);

/// A convolution's weights, packed for both the direct kernel and Winograd's.
class ConvWeights {
 public:
  ConvWeights(const op::Conv& conv, const Binding& binding);

  /// True if the products are in int16.
  bool are_integers() const { return layout_.integers; }

  int64_t panels() const { return layout_.panels; }

  void attach(Convolution& conv) const;

  /// The packed tensor holds the panels, then their scales, then the balance.
  struct Layout {
    Layout(const op::Conv& conv, const Binding& binding);

    int64_t weights(int64_t panel) const { return panel * taps * tap_words * width; }
    int64_t scales(int64_t panel) const { return weights(panels) + panel * groups * width; }
    int64_t balance() const { return scales(panels); }
    int64_t size() const { return balance() + (integers ? 2 * tap_words : 0); }

    bool integers;
    bool gated;
    int64_t width;
    int64_t panels;
    int64_t taps;
    int64_t tap_words;
    int64_t group_words;
    int64_t groups;
  };

 private:
  Layout layout_;
  at::Tensor packed_;
  at::Tensor bias_;
};

}  // namespace overpaint::cpu
